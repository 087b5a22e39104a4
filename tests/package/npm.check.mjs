// A Node program and a Vite project, which have the tarball and no configuration.
import assert from "node:assert/strict";
import fs from "node:fs";
import path from "node:path";
import { test } from "node:test";
import { run, serve, start } from "../cli/program.mjs";
import { launch, open } from "../web/browser.mjs";
import { checkout, game, installed, newFolder, sh, tarball } from "./installed.mjs";

const cwd = newFolder();
fs.cpSync(path.join(checkout, "tests/package/web"), cwd, { recursive: true });
sh("npm", ["install", "--include=dev", "--prefer-offline", "--no-audit", tarball], { cwd });

const node = { command: process.execPath, cwd };
const tool = (name) => path.join(cwd, "node_modules/.bin", name);

test("Node plays, predicts, reconnects, and ends once the client is closed", async (t) => {
  const first = await serve(t, game("meadow"), [], installed);
  const player = start(["play.js", first.url], node);
  await player.until(() => player.stdout.includes("\n"));
  await first.stop();

  const alone = await run(["play.js", first.url], node);
  assert.match(alone.stderr, /Error: cannot join ws:.*: the server cannot be reached/);

  await serve(t, game("meadow"), ["--port", String(first.port)], installed);
  await player.until(() => player.ended);
  const stdout = "Ann: true, with 1 predicted\nback: true\n";
  assert.deepEqual(await player.done, { status: 0, stdout, stderr: "" });
});

test("Node is told that it has no page to take an address from", async () => {
  const { stderr } = await run(["play.js", "/ws"], node);
  assert.match(stderr, /TypeError: outside a page, connect takes a whole URL/);
});

test("the types are found, and are sound, both for a bundler and for Node", () => {
  for (const [module, resolution] of [
    ["esnext", "bundler"],
    ["nodenext", "nodenext"],
  ]) {
    const flags = `--strict --noEmit --target es2022 --module ${module} --moduleResolution ${resolution}`;
    sh(tool("tsc"), [...flags.split(" "), "main.ts"], { cwd });
  }
});

for (const mode of ["dev", "preview"]) {
  test(`a page from vite ${mode} plays, without and with the Lua VM`, async (t) => {
    if (mode === "preview") {
      sh(tool("vite"), ["build"], { cwd });
      const assets = fs.readdirSync(path.join(cwd, "dist/assets"));
      assert.equal(assets.filter((name) => name.endsWith(".wasm")).length, 2);
    }
    const env = { ...process.env, NO_COLOR: "1" };
    const vite = start([tool("vite"), mode, "--host", "127.0.0.1"], { ...node, env });
    t.after(() => vite.child.kill());
    const [origin] = await vite.until(() => vite.stdout.match(/http:\/\/[\d.]+:\d+(?=\/)/));
    const server = await serve(t, game("meadow"), ["--origins", origin], installed);

    const browser = await launch(t);
    for (const [predictions, option] of ["", "&predict"].entries()) {
      const page = await open(browser, `${origin}/?server=${server.url}${option}`);
      const shown = await page.waitForFunction(() => document.body.textContent.trim());
      assert.equal(await shown.jsonValue(), `Ann: true, with ${predictions} predicted`);
      assert.deepEqual(page.errors, []);
    }
  });
}
