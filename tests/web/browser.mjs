// Headless Chromium for the tests: the one in $TELLUS_CHROMIUM, or else the one on PATH.
import assert from "node:assert/strict";
import fs from "node:fs";
import path from "node:path";
import { chromium } from "playwright-core";

function findChromium() {
  const folders = (process.env.PATH ?? "").split(path.delimiter);
  const found = ["chromium", "chromium-browser", "google-chrome"]
    .flatMap((name) => folders.map((folder) => path.join(folder, name)))
    .find((file) => fs.existsSync(file));
  assert.ok(found, "chromium is not on PATH: install it, or set TELLUS_CHROMIUM");
  return found;
}

/** The browser is closed when the test `t` ends. */
export async function launch(t) {
  const browser = await chromium.launch({
    executablePath: process.env.TELLUS_CHROMIUM || findChromium(),
    args: [
      "--disable-gpu",
      "--disable-quic",
      "--no-first-run",
      "--disable-background-networking",
      "--disable-component-update",
      "--disable-sync",
    ],
  });
  t.after(() => browser.close());
  return browser;
}

/** Opens a page, whose uncaught errors collect in its `errors`. */
export async function open(browser, url, options = {}) {
  const page = await browser.newPage(options);
  page.setDefaultTimeout(60_000);
  page.errors = [];
  page.on("pageerror", (error) => page.errors.push(error.message));
  await page.goto(url);
  return page;
}

/**
 * Does `act`, and gives what `look` finds in the page just before the event of that type that it
 * causes, and once the next frame is drawn.
 */
export async function aroundNextFrame(page, type, act, look) {
  const watch = (type, look) => {
    window.looks = new Promise((resolve) => {
      const note = () => {
        const before = look();
        requestAnimationFrame(() => resolve([before, look()])); // the page has asked already
      };
      addEventListener(type, note, { once: true, capture: true });
    });
  };
  await page.evaluate(`(${watch})("${type}", ${look})`);
  await act();
  return page.evaluate(() => window.looks);
}
