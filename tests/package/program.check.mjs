// The Debian package, and the program as it runs from there.
import assert from "node:assert/strict";
import fs from "node:fs";
import path from "node:path";
import { test } from "node:test";
import { listening, played, serve, start } from "../cli/program.mjs";
import { launch, open } from "../web/browser.mjs";
import {
  checkout,
  deb,
  game,
  installed,
  newFolder,
  prefix,
  root,
  sh,
  tarball,
  version,
} from "./installed.mjs";

const tellus = (...args) => sh(installed.command, args, installed);
const read = (...names) => fs.readFileSync(path.join(...names), "utf8");
const filesIn = (folder) =>
  sh("find", [folder, "-type", "f", "-printf", "%P\n"]).trim().split("\n").sort();

function bots(url, ...args) {
  return played(start(["bots", url, "--count=5", "--seconds=2", "--json", ...args], installed));
}

test("the package has the project's version, and depends on all that the program loads", () => {
  const field = (name) => sh("dpkg-deb", ["--field", deb, name]).trim();
  assert.equal(field("Version"), version);
  assert.equal(tellus("--version"), `tellus ${version}\n`);

  const depends = field("Depends").split(", ");
  const named = depends.map((each) => each.split(" ")[0]);
  const owned = sh("dpkg", ["--listfiles", ...named]);
  const needed = sh("objdump", ["-p", installed.command]).match(/(?<=NEEDED +)lib\S+/g);
  for (const library of [...needed, "libwebsockets-evlib_uv.so"]) {
    assert.ok(owned.includes(`/${library}\n`), `${library} is not in ${depends}`);
  }
});

test("nothing in the package leads back to the checkout", () => {
  const leaks = filesIn(root).filter((file) => read(root, file).includes(`${checkout}/`));
  assert.deepEqual(leaks, []);
});

test("both packages have the licences of what is compiled into them", () => {
  const inDeb = read(prefix, "share/doc/tellus/NOTICES");
  assert.match(inDeb, /==== PixiJS.*Permission is hereby granted/s);
  for (const notices of [inDeb, sh("tar", ["-xzOf", tarball, "package/NOTICES"])]) {
    for (const holder of [/Yann Collet/, /Rich Felker/, /PUC-Rio/]) {
      assert.match(notices, holder);
    }
  }
});

test("a new game is served with its page, and played by a browser and by bots", async (t) => {
  tellus("new", "my-game");
  tellus("test", "my-game");
  const command = path.join(newFolder(), "tellus");
  fs.symlinkSync(installed.command, command);
  const server = await serve(t, "my-game", [], { ...installed, command });

  const page = await open(await launch(t), `${server.url}?name=Ann`);
  await page.getByText("You are Ann.").waitFor();
  assert.deepEqual(page.errors, []);
  for (const transport of ["ws", "udp"]) {
    const report = await bots(server.url, `--transport=${transport}`);
    assert.equal(report.connected, 5);
    assert.ok(report.commands_acked > 0);
  }
  assert.doesNotMatch(server.stderr, /missing/);
});

test("the web folder is all that the build made", () => {
  const built = path.join(path.dirname(deb), "../web");
  assert.deepEqual(filesIn(path.join(prefix, "share/tellus/web")), filesIn(built));
});

for (const name of fs.readdirSync(path.join(checkout, "games"))) {
  test(`${name} is whole, and runs from where it cannot write`, async (t) => {
    assert.deepEqual(filesIn(game(name)), filesIn(path.join(checkout, "games", name)));
    const server = await serve(t, game(name), [], installed);
    const page = await fetch(server.url);
    assert.equal(await page.text(), read(game(name), "public/index.html"));
    assert.equal((await bots(server.url)).connected, 5);
  });
}

test("the man page has each command and option that --help has", () => {
  const file = path.join(prefix, "share/man/man1/tellus.1.gz");
  const squeezed = (text) => text.replace(/\s+/g, " ").trim();
  const render = 'gzip -dc "$0" | groff -man -ww -Tascii -P-cbou -rLL=1000n 2>&1';
  const page = squeezed(sh("sh", ["-c", render, file]));
  assert.doesNotMatch(page, /troff:/);

  const commands = tellus("--help").match(/(?<=^ {2})[a-z]+(?= {2})/gm);
  assert.ok(commands.includes("serve"));
  for (const help of [tellus("--help"), ...commands.map((name) => tellus(name, "--help"))]) {
    assert.ok(page.includes(squeezed(help.replace("Usage:", ""))), help);
  }
});

test("the unit is sound and not enabled, and its command serves with its settings", async (t) => {
  // Its paths are those of a real install, so they are led into the scratch root.
  const folder = newFolder();
  const moved = (text) =>
    text.replaceAll('"/usr/', `"${prefix}/`).replaceAll("= /var/lib/tellus", `= ${folder}`);
  const unit = moved(read(prefix, "lib/systemd/system/tellus.service"));
  const file = path.join(folder, "tellus.service");
  fs.writeFileSync(file, unit);
  fs.writeFileSync(path.join(folder, "tellus.conf"), moved(read(root, "etc/tellus/tellus.conf")));

  assert.equal(sh("sh", ["-c", 'systemd-analyze verify --man=no "$0" 2>&1', file]), "");
  sh("systemd-analyze", ["security", "--offline=true", "--threshold=20", file]);
  assert.deepEqual(fs.readdirSync(path.join(root, "etc")), ["tellus"]);

  const env = { CREDENTIALS_DIRECTORY: folder, TELLUS_PORT: "0" };
  const command = `exec ${unit.match(/^ExecStart=(.*)/m)[1]}`;
  const server = await listening(
    t,
    start(["-c", command], { ...installed, command: "/bin/sh", env }),
  );
  assert.match(server.stdout, /^Serving foundry at http:\/\/127\.0\.0\.1:/);
  await server.logged(/keeping a new world in .*\/foundry/);
  assert.equal((await bots(server.url)).connected, 5);
  assert.equal((await fetch(`${server.url}readyz`)).status, 200);
});
