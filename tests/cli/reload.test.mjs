// Reloading in the real program: by signal, and by saving as editors do.
import assert from "node:assert/strict";
import fs from "node:fs";
import path from "node:path";
import { test } from "node:test";
import { makeGame, played, serve, startBots, YARD } from "./program.mjs";

const saying = (word) => `print("${word}")`;
const reloadedWith = (word) =>
  new RegExp(`Z ${word}\\n(.* dropped .*\\n)?.* reloaded .*main.lua after tick \\d+\\n`);

test("SIGHUP reloads, and a script that fails leaves the old one", async (t) => {
  const game = makeGame();
  const main = path.join(game, "main.lua");
  const server = await serve(t, game);
  const bots = startBots(server.url, 5, 1);
  const hangUp = (pattern) => server.child.kill("SIGHUP") && server.logged(pattern);

  fs.writeFileSync(main, "\nif then");
  await hangUp(/not reloaded, the old rules go on: .*main.lua:2: /);
  fs.rmSync(main);
  await hangUp(/not reloaded, the old rules go on: .*main.lua: No such file/);
  for (let round = 0; !bots.ended; round++) {
    const kind = round % 4 < 2 ? "" : `tellus.kind("hut", {})`;
    fs.writeFileSync(main, YARD + kind + saying(`round ${round}`));
    await hangUp(reloadedWith(`round ${round}`));
    await new Promise((resolve) => setTimeout(resolve, 100));
  }
  const report = await played(bots);
  assert.equal(report.connected, 5);
  assert.ok(report.commands_sent > 0);
});

test("--watch sees a module written, renamed into place, removed and restored", async (t) => {
  const game = makeGame(`require "rules.deep.word"`, { "rules/deep/word.lua": saying("one") });
  const file = path.join(game, "rules/deep/word.lua");
  fs.symlinkSync(game, path.join(game, "circle"));
  const server = await serve(t, game, ["--watch"]);

  fs.writeFileSync(file, saying("two"));
  await server.logged(reloadedWith("two"));

  // With the size and time of the file that it replaces.
  const { atime, mtime } = fs.statSync(file);
  fs.writeFileSync(`${file}~`, saying("six"));
  fs.utimesSync(`${file}~`, atime, mtime);
  fs.renameSync(`${file}~`, file);
  await server.logged(reloadedWith("six"));

  fs.rmSync(path.join(game, "rules"), { recursive: true });
  await server.logged(/not reloaded.*there is no file rules\/deep\/word.lua/);
  fs.mkdirSync(path.dirname(file), { recursive: true });
  fs.writeFileSync(file, saying("ten"));
  await server.logged(reloadedWith("ten"));
});
