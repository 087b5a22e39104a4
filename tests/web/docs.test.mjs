// The game in docs/lua.md and its page in docs/web.md, run as they are written.
import assert from "node:assert/strict";
import fs from "node:fs";
import { test } from "node:test";
import { makeGame, serve } from "../cli/program.mjs";
import { launch, open } from "./browser.mjs";

function firstExample(page, language, holding = "") {
  const text = fs.readFileSync(new URL(`../../docs/${page}`, import.meta.url), "utf8");
  const examples = text
    .split(`\`\`\`${language}\n`)
    .slice(1)
    .map((rest) => rest.split("```")[0]);
  return examples.find((example) => example.includes(holding));
}

test("the examples in the docs make a game that plays", async (t) => {
  const files = { "public/index.html": firstExample("web.md", "html") };
  const server = await serve(t, makeGame(firstExample("lua.md", "lua"), files));
  const page = await open(await launch(t), server.url);
  await page.evaluate(() => {
    CanvasRenderingContext2D.prototype.fillText = (text, x) => {
      window.drawn = `${text} at ${x}`;
    };
  });
  await page.waitForFunction(() => window.drawn === "Ann at 300");
  await page.keyboard.press("ArrowLeft");
  await page.waitForFunction(() => window.drawn === "Ann at 290");

  const { answer, events } = await page.evaluate(async () => {
    const { connect } = await import("/tellus/tellus.js");
    const bob = await connect(location.origin, { name: "Bob" });
    const ann = await new Promise((found) => bob.on("enter", (e) => e.owned || found(e)));
    const heard = new Promise((resolve) => bob.on("event", resolve));
    return { answer: await bob.send("tag", { other: ann.id }), events: [await heard] };
  });
  assert.deepEqual(answer, { ok: true, result: null });
  assert.deepEqual(events, [{ name: "tagged", args: { by: "Bob" } }]);

  const logged = page.waitForEvent("console", (message) => message.type() === "log");
  await page.addScriptTag({
    type: "module",
    content: firstExample("web.md", "js", "loadAnimation"),
  });
  assert.equal((await logged).text(), "2 true");
  assert.deepEqual(page.errors, []);
});
