// The command line: the version, and mistakes.
import assert from "node:assert/strict";
import fs from "node:fs";
import { test } from "node:test";
import { assertComplaint, makeGame, run } from "./program.mjs";

test("the version is printed", async () => {
  assert.match((await run(["--version"])).stdout, /^tellus \d+\.\d+\.\d+\n$/);
});

test("a mistake gets one line and status 2", async () => {
  const bots = ["bots", "127.0.0.1:0"];
  const mistakes = [
    [[], /a command is missing/],
    [["ser\nve"], /unknown command 'ser\?ve'/],
    [["--serve"], /unknown option '--serve'/],
    [["serve"], /GAME is missing/],
    [["serve", ""], /GAME needs a value/],
    [["serve", "a", "b"], /unexpected argument 'b'/],
    [["serve", "a", "--", "--port"], /unexpected argument '--port'/],
    [["serve", "a", "--por=1"], /unknown option '--por'; did you mean '--port'\?/],
    [["serve", "a", "--port"], /--port needs a value/],
    [["serve", "a", "--port="], /--port needs a value/],
    [["serve", "a", "--host", "--stats"], /--host needs a value/],
    [["serve", "a", "--stats=maybe"], /--stats must be true or false, not 'maybe'/],
    [["serve", "a", "--max_joins=1"], /unknown option '--max_joins'; did you mean '--max-joins'\?/],
    [["serve", "a", "-port"], /did you mean '--port'\?/],
    [["serve", "a", "--max-conn"], /did you mean '--max-connections'\?/],
    [["serve", "a", "--no-watch"], /did you mean '--watch=false'\?/],
    [["serve", "a", "--colour"], /unknown option '--colour' \(see/],
    [["sevre"], /unknown command 'sevre'; did you mean 'serve'\?/],
    [["help", "bost"], /unknown command 'bost'; did you mean 'bots'\?/],
    [["--verison"], /did you mean '--version'\?/],
    [["bench", "socket", "--surge=5"], /neither a file nor a case; did you mean 'sockets'\?/],
    [
      ["serve", "a", "--port", "65536"],
      /--port must be a whole number from 0 to 65535, not '65536'/,
    ],
    [["serve", "a", "--port", "-1"], /--port must be/],
    [["serve", "a", "--port=0x10"], /--port must be/],
    [["serve", "a", "--seed=18446744073709551616"], /--seed must be/],
    [["serve", "a", "--host=127.0.0.1:80"], /--host must be a host name or an address/],
    [["serve", "a", "--address=example.com"], /--address: 'example.com' is no numeric address/],
    [["serve", "a", "--proxy=10.0.0.0/8"], /--proxy: '10.0.0.0\/8' is no numeric address/],
    [["serve", "a", "--origins=https://a.test,b.test"], /--origins: 'b.test' is no origin/],
    [["serve", "a", "--origins=https://a.test/"], /--origins: .* with no path/],
    [["serve", "a", "--origins=https://*.a.test"], /--origins: .* is no origin/],
    [["serve", "a", "--key=a.key"], /--cert and --key go together; tokens have --token-key/],
    [["serve", "a", "--no-guests"], /nobody could play/],
    [["serve", "a", "--max-joins=0"], /--max-joins must be a whole number from 1/],
    [["serve", "a", "--min-send-rate=3000", "--max-send-rate=2000"], /is above --max-send-rate/],
    [["serve", "a", "--threads=0"], /--threads must be a whole number from 1 to 64/],
    [["serve", "a", "--loss=5"], /--loss must be a number from 0 to 0.9/],
    [["token", "--account=1", "--name=a", "--address=[::1]:1"], /--token-key is missing/],
    [["bots", "--count=1", "--seconds=1"], /URL is missing/],
    [[...bots, "--seconds=1"], /--count is missing/],
    [[...bots, "--count=1"], /--seconds is missing/],
    [[...bots, "--count=0", "--seconds=1"], /--count must be a whole number from 1/],
    [[...bots, "--count=1", "--seconds=nan"], /--seconds must be a number/],
    [[...bots, "--count=1", "--seconds=1e999"], /--seconds must be a number/],
    [[...bots, "--count=1", "--seconds=1.2.3"], /--seconds must be a number/],
    [[...bots, "--count=1", "--seconds=1"], /cannot use the URL '127.0.0.1:0': its port/],
  ];
  for (const [args, pattern] of mistakes) {
    const result = await run(args);
    assertComplaint(result, 2, pattern);
    assert.equal(result.stdout, "");
  }
});

test("output that cannot be written is a failure", async () => {
  const readOnly = fs.openSync("/dev/null", "r");
  for (const args of [["--version"], ["bots", "--help"], ["serve", makeGame(), "--port=0"]]) {
    const { status, stderr } = await run(args, { stdio: ["ignore", readOnly, "pipe"] });
    assert.match(stderr, /cannot write to standard output: .*\n$/);
    assert.equal(status, 1);
  }
});
