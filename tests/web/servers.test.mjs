// Clients that are sent from one server to another. A stand-in does the sending.
import assert from "node:assert/strict";
import fs from "node:fs";
import path from "node:path";
import { test } from "node:test";
import { issueToken } from "../../examples/token.mjs";
import { redirect, serveGuide } from "../cli/inn.mjs";
import { makeFolder, played, serve, startBots } from "../cli/program.mjs";
import { launch, open } from "./browser.mjs";
import { storyOf, tally } from "./tally.mjs";

async function enter(page, url) {
  await page.evaluate(async (url) => {
    window.client = await connect(url, { token: (signal) => fetch("/token", { signal }) });
    window.story = [];
    for (const name of ["disconnect", "reconnect", "close"]) {
      client.on(name, (...args) => story.push([name, ...args].join(" | ")));
    }
  }, url);
}

test("a client and several servers", async (t) => {
  const browser = await launch(t);
  const keyFile = path.join(makeFolder({}), "game.key");
  const options = ["--token-key", keyFile, "--origins=*"];
  const first = await serve(t, tally, options);
  const second = await serve(t, tally, options);
  const addresses = [first, second].map(({ port }) => `127.0.0.1:${port}`);
  const page = await open(browser, second.url);
  await page.route("**/token", (route) => {
    const claim = { account: 42, name: "Ann", addresses };
    route.fulfill({ body: issueToken(fs.readFileSync(keyFile, "utf8"), claim) });
  });

  await t.test(
    "a page and a bot leave a server that hangs, through the one they came in at",
    async () => {
      let holder = first;
      const guide = await serveGuide(t, () => holder.url);
      await enter(page, guide);
      const bots = startBots(guide, 1, 600, "--rate=0");
      await first.logged(/joined bot1/);
      await first.logged(/joined Ann/);
      await page.evaluate(() => client.send("count", { n: 1 })); // by when the bot is welcomed too

      first.child.kill("SIGSTOP");
      try {
        holder = second;
        assert.deepEqual(await storyOf(page, 2), [
          "disconnect | the server does not answer",
          "reconnect | false",
        ]);
        await second.logged(/joined Ann/);
        await second.logged(/joined bot1/); // and it is welcomed by the time of this answer
        assert.equal((await page.evaluate(() => client.send("count", { n: 1 }))).ok, true);
      } finally {
        first.child.kill("SIGCONT");
      }
      bots.child.kill("SIGINT");
      assert.equal((await played(bots)).restarted, 1);
      await page.evaluate(() => client.close());
    },
  );

  await t.test("a page does not follow from https to http", async () => {
    let greeted = 0;
    await page.routeWebSocket("wss://127.0.0.1:1/ws", (socket) =>
      socket.onMessage((message) => {
        if (message.length === 2048) return;
        socket.send(
          ++greeted < 3 ? redirect(`main ${first.url}`) : Buffer.from("\0\x03\x01enough"),
        );
      }),
    );
    await page.reload();
    const dialled = [];
    page.on("websocket", (socket) => dialled.push(socket.url()));
    await assert.rejects(enter(page, "https://127.0.0.1:1/"), /enough/);
    assert.deepEqual(dialled, []);
    assert.equal(greeted, 3);
  });

  await t.test("by its own clock, a page waits 4 s for a server that it is sent to", async () => {
    await page.routeWebSocket("ws://127.0.0.1:1/ws", (socket) =>
      socket.onMessage((message) => {
        if (message.length !== 2048) socket.send(redirect("main http://127.0.0.1:2/"));
      }),
    );
    await page.routeWebSocket("ws://127.0.0.1:2/ws", () => {});
    await page.clock.install({ time: 0 });
    await page.reload();
    await page.clock.pauseAt(3_600_000);
    await page.evaluate(() => {
      const { send } = WebSocket.prototype;
      window.sent = new Promise((resolve) => {
        WebSocket.prototype.send = function (message) {
          if (this.url.includes(":2/")) resolve(this);
          send.call(this, message);
        };
      });
      void connect("http://127.0.0.1:1/", { token: (signal) => fetch("/token", { signal }) });
    });
    const waits = () => page.evaluate(async () => (await sent).readyState === WebSocket.OPEN);
    assert.equal(await waits(), true);
    await page.clock.runFor(3999);
    assert.equal(await waits(), true);
    await page.clock.runFor(1);
    assert.equal(await waits(), false);
  });
});
