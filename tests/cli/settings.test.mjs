// Settings from the environment and from a file, in the real program.
import assert from "node:assert/strict";
import fs from "node:fs";
import path from "node:path";
import { test } from "node:test";
import { assertComplaint, listening, makeFolder, makeGame, run, start } from "./program.mjs";

const makeFile = (content) => path.join(makeFolder({ "x.conf": content }), "x.conf");
const withVariables = (variables) => ({ env: { ...process.env, ...variables } });

test("a file from Notepad is all that a server in Kubernetes needs", async (t) => {
  const data = path.join(makeFolder({}), "monde d'été");
  const text = `\uFEFF# The yard\r\ngame = ${makeGame()}\r\nport = 0\r\ndata = "${data}"\r\n`;
  const file = makeFile(Buffer.from(text, "utf16le"));
  const injected = { TELLUS_PORT: "tcp://127.0.0.1:7777", TELLUS_SERVICE_HOST: "127.0.0.1" };
  const server = await listening(t, start(["serve", "--config", file], withVariables(injected)));
  assert.notEqual(server.port, 7777);
  assert.ok(fs.existsSync(path.join(data, "token.key")));
});

test("a mistake that is found later still names its source", async () => {
  const file = makeFile("game = a\nmin-send-rate = 3000\n");
  const variables = withVariables({ TELLUS_CONFIG: file, TELLUS_MAX_SEND_RATE: "2000" });
  assertComplaint(
    await run(["serve"], variables),
    2,
    /is above .*; --min-send-rate is from .*x.conf:2; --max-send-rate is from TELLUS_MAX_SEND_RATE/,
  );
  assertComplaint(await run(["serve", `--config=${file}x`]), 2, /cannot read .*: No such file/);
});

test("no other command reads the environment", async () => {
  const data = path.join(makeFolder({}), "live");
  const variables = withVariables({ TELLUS_DATA: data, TELLUS_TICK: "x" });
  assert.equal((await run(["run", makeGame(), "--ticks=1"], variables)).status, 0);
  assert.ok(!fs.existsSync(data));
});

test("a secret that is quoted wrongly is not shown", async () => {
  const game = makeGame();
  const rest = /what follows the value of --request-header is no option or file; quote/;
  const joined = /--operator-token and what follows must be separate arguments/;
  for (const [words, pattern] of [
    [["serve", game, "--request-header", "shop=X-Key:", "SECRET"], rest],
    [["serve", game, "--request-header=shop=X-Key:", "-SECRET"], rest],
    [["serve", "--request-header", "shop=Authorization:Bearer", "SECRET"], rest],
    [["serve", game, "--operator-token", "=", "SECRET"], /the value of --operator-token/],
    [["serve", game, "--operator-token SECRET"], joined],
    [["serve", game, "--operator-tokenSECRET"], joined],
    [["serve", game, "--operator-tokn SECRET"], /did you mean '--operator-token'/],
    [["serve", game, "operator-token=SECRET"], /unexpected argument 'operator-token\.\.\.'/],
    [["serve", game, "--port", "80 --operator-token SECRET"], /--port has --operator-token within/],
    [["serve", "TELLUS_OPERATOR_TOKEN=SECRET"], /GAME has --operator-token within/],
    [["run", game, "--operator-token SECRET"], /unknown option '--operator-token'/],
    [["--operator-token=SECRET", "serve"], /unknown option '--operator-token'/],
  ]) {
    const result = await run(words);
    assertComplaint(result, 2, pattern);
    assert.doesNotMatch(result.stderr, /SECRET/);
  }
});

test("a token that will not do is traced to its source", async () => {
  const file = makeFile("game = a\noperator-token = SECRET\n");
  assertComplaint(
    await run(["serve", "--config", file]),
    2,
    /--operator-token: a token has 16 .*; --operator-token is from .*x.conf:2 /,
  );
  const token = "long-enough-for-a-token";
  const variables = withVariables({ TELLUS_METRICS_TOKEN: token });
  assertComplaint(
    await run(["serve", "a", "--backend-token", token], variables),
    2,
    /must differ; --metrics-token is from TELLUS_METRICS_TOKEN /,
  );
});

test("a file of settings that would be served is refused", async () => {
  const game = makeGame(undefined, { "public/x.conf": "port = 0\n" });
  const result = await run(["serve", game, "--config", path.join(game, "public/x.conf")]);
  assertComplaint(result, 1, /the settings .*x.conf would be served to anyone/);
});
