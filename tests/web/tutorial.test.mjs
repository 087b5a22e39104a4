// The game that `tellus new` writes, and the additions in docs/tutorial.md, as they are written.
import assert from "node:assert/strict";
import fs from "node:fs";
import path from "node:path";
import { test } from "node:test";
import { makeFolder, run, serve } from "../cli/program.mjs";
import { launch, open } from "./browser.mjs";

function followTutorial(game) {
  const text = fs.readFileSync(new URL("../../docs/tutorial.md", import.meta.url), "utf8");
  const blocks = [...text.matchAll(/```\w+\n(.*?)```/gs)].map((match) => match[1]);
  assert.equal(blocks.length, 4);
  const [rules, tests, keys, drawing] = blocks;
  fs.appendFileSync(`${game}/main.lua`, rules);
  fs.writeFileSync(`${game}/tests/traps.lua`, tests);
  const script = fs.readFileSync(`${game}/public/main.js`, "utf8");
  const drawn = script.replace("pen.restore();", `${drawing}pen.restore();`);
  fs.writeFileSync(`${game}/public/main.js`, drawn + keys);
}

/** Waits until the page fills a disc whose colour matches, and gives its place on the screen. */
async function findDisc(page, pattern) {
  return page.evaluate(
    (source) =>
      new Promise((found) => {
        const pen = document.querySelector("canvas").getContext("2d");
        pen.fill = () => {
          CanvasRenderingContext2D.prototype.fill.call(pen);
          if (!RegExp(source).test(pen.fillStyle)) return;
          const { left, top, width } = pen.canvas.getBoundingClientRect();
          const { e, f } = pen.getTransform();
          const scale = width / pen.canvas.width;
          found([left + e * scale, top + f * scale]);
        };
      }),
    pattern.source,
  );
}

test("the tutorial's game passes its tests and plays", { timeout: 120_000 }, async (t) => {
  const game = path.join(makeFolder({}), "pièces d'or");
  assert.equal((await run(["new", game])).status, 0);
  const server = await serve(t, game, ["--watch"]);
  followTutorial(game);
  await server.logged(/Z reloaded /);
  assert.match((await run(["test", game])).stdout, /\n6 passed\n$/);
  assert.equal((await run(["check", game])).status, 0);

  const browser = await launch(t);
  const ann = await open(browser, `${server.url}?name=<b>Ann`);
  const bob = await open(browser, `${server.url}?name=Bob`);
  await bob.getByText("You are Bob.").waitFor();
  await bob.keyboard.press("Space");
  await bob.getByText("A trap costs a coin.").waitFor();

  await ann.getByText("You are <b>Ann.").waitFor();
  await ann.mouse.click(...(await findDisc(ann, /#ffd700/)));
  await bob.getByText("<b>Ann took a coin.").waitFor();
  await ann.keyboard.press("Space");
  await bob.mouse.click(...(await findDisc(ann, /229, 72, 77/)));
  await ann.getByText("Bob fell into a trap!").waitFor();
  assert.deepEqual([...ann.errors, ...bob.errors], []);
});
