// Many scenes in one real server, with clients in a browser.
import assert from "node:assert/strict";
import fs from "node:fs";
import path from "node:path";
import { test } from "node:test";
import { ask, eventually, operate, TOKEN } from "../cli/operator.mjs";
import { makeGame, run, serve } from "../cli/program.mjs";
import { Phoenix } from "../cli/saved.mjs";
import { launch, open } from "./browser.mjs";

const BACKEND = "the-backend's-own-token";
const RULES = `
  tellus.game { name = "keep", tick_rate = 50 }
  local name = tellus.string(48)
  tellus.kind("pawn", { gold = tellus.int(0, 9999) })
  tellus.event("stayed", { why = tellus.string(200) })
  tellus.scene_type("room", { capacity = 1, start = function(data) tellus.data.motto = data.motto end })
  tellus.scene_type("match", { public = true, capacity = 2 })
  tellus.scene_type("ruin", { start = function() error("it caves in") end })

  tellus.on("join", function(player)
    player.avatar = player.avatar or tellus.spawn("pawn", { owner = player })
  end)
  tellus.on("arrive", function(player) print(player.name .. " arrives") end)
  tellus.on("stay", function(player, _, why) tellus.emit("stayed", { why = why }, { to = player }) end)
  tellus.command("go", { to = name, type = name }, function(player, args)
    player:move_to(args.to, args.type ~= "" and { type = args.type, data = { motto = args.to } } or {})
  end)
  tellus.command("dig", {}, function(player)
    player.avatar.gold = player.avatar.gold + 1
    return player.avatar.gold
  end)
  tellus.command("spin", {}, function() print("spinning") while true do end end)
  tellus.command("close", {}, function() tellus.close_scene() end)
  tellus.command("write", { to = name }, function(_, args) tellus.send(args.to, "note") end)
  tellus.message("note", function()
    tellus.data.notes = (tellus.data.notes or 0) + 1
    print("noted")
  end)
  tellus.backend("tell", function()
    return { motto = tellus.data.motto, notes = tellus.data.notes or 0, rules = "first" }
  end)
`;
const FLAGS = ["--operator-token", TOKEN, "--backend-token", BACKEND];

/** A client in a page of its own. */
async function enter(browser, server, name, options = {}) {
  const page = await open(browser, server.url);
  await page.evaluate(
    async (options) => {
      window.client = await (await import("/tellus/tellus.js")).connect("/ws", options);
    },
    { name, credential: name.repeat(32), ...options },
  );
  const send = (command, args) =>
    page.evaluate(([command, args]) => client.send(command, args), [command, args]);
  const isIn = (scene) =>
    page.waitForFunction(
      (scene) => client.scene.name === scene && client.state === "connected" && client.avatar,
      scene,
    );
  return {
    page,
    send,
    isIn,
    gold: () => page.evaluate(() => client.avatar.fields.gold),
    async go(to, type = "") {
      await send("go", { to, type });
      await isIn(to);
    },
    staysFrom: (to, type = "") =>
      page.evaluate(
        (args) =>
          new Promise((resolve) => {
            client.on("event", ({ args }) => resolve(args.why));
            client.send("go", args);
          }),
        { to, type },
      ),
  };
}

async function tell(server, scene) {
  const url = new URL(`/tellus/backend/tell?scene=${scene}`, server.url);
  const response = await fetch(url, {
    method: "POST",
    headers: { Authorization: `Bearer ${BACKEND}` },
  });
  return response.ok ? (await response.json()).result : response.status;
}

const stateOf = async (server, name) =>
  (await ask(server, "scenes")).scenes.find((scene) => scene.name === name)?.state;
const becomes = (server, name, state) =>
  eventually(async () => (await stateOf(server, name)) === state);

test("scenes in one process", async (t) => {
  const game = makeGame(RULES);
  const server = await serve(t, game, [...FLAGS, "--unload-after=0.1", "--max-scenes=4"]);
  const browser = await launch(t);
  const ann = await enter(browser, server, "a");
  const bob = await enter(browser, server, "b");

  await t.test("a player moves with its entity, and the client follows", async () => {
    await ann.send("dig");
    await ann.go("cellar", "room");
    assert.equal(await ann.gold(), 1);
    assert.equal(await ann.page.evaluate(() => client.entities.size), 1);
    assert.equal((await ask(server, "player?id=1&scene=cellar")).avatar, 1);
    assert.equal((await operate(server, "entity?id=1")).status, 404);
    await server.logged(/Z \[cellar\] .*a arrives/);
  });

  await t.test(
    "a move to a scene that is full, missing or broken leaves it where it was",
    async () => {
      assert.match(await bob.staysFrom("cellar"), /full/);
      assert.match(await bob.staysFrom("attic"), /no scene attic/);
      assert.match(await bob.staysFrom("tower", "ruin"), /it caves in/);
      assert.equal((await bob.send("dig")).result, 1);
      assert.equal(await bob.page.evaluate(() => client.stats.sessions), 1);
      await becomes(server, "tower", undefined);
    },
  );

  await t.test(
    "a client lists, makes and joins public scenes, as far as there is room",
    async () => {
      const cat = await enter(browser, server, "c", { scene: "final", sceneType: "match" });
      assert.equal((await bob.page.evaluate(() => client.join("final"))).ok, true);
      const listed = await eventually(async () => {
        const scenes = await cat.page.evaluate(() => client.scenes());
        return scenes[0]?.players === 2 && scenes;
      });
      assert.deepEqual(listed, [{ name: "final", type: "match", players: 2, capacity: 2 }]);
      await assert.rejects(enter(browser, server, "d", { scene: "final" }), /full/);
      await assert.rejects(enter(browser, server, "d", { scene: "cellar" }), /not public/);
      await cat.go("hall", "room");
      assert.match(await cat.staysFrom("porch", "room"), /at 4 scenes/);
      await cat.send("close");
      await cat.isIn("main");
      await becomes(server, "hall", undefined);
    },
  );

  await t.test("the dashboard lists them, and shows one", async () => {
    const page = await open(browser, `${server.url}tellus/dashboard/#token=${TOKEN}`);
    const row = page.locator("#scenes tr", { hasText: "final" });
    assert.match(await row.innerText(), /match\s+running\s+1 of 2/);
    await row.getByRole("link").click();
    await page.getByText("keep / final").waitFor();
    await page.locator("#players").getByRole("button", { name: "b", exact: true }).waitFor();
    assert.equal(await page.locator("#players tbody tr").count(), 1);
    await page.close();
    const metrics = await (await fetch(new URL("/metrics", server.url))).text();
    assert.match(metrics, /^tellus_scenes_loaded\{type="match"\} 1$/m);
  });

  await t.test(
    "an empty scene is unloaded, and comes back for a message under new rules",
    async () => {
      await ann.go("main");
      await becomes(server, "cellar", "asleep");
      fs.writeFileSync(path.join(game, "main.lua"), RULES.replace('"first"', '"second"'));
      server.child.kill("SIGHUP");
      await eventually(async () => (await tell(server, "final")).rules === "second");
      assert.equal(await stateOf(server, "cellar"), "asleep");
      await ann.send("write", { to: "cellar" });
      await server.logged(/\[cellar\] .*noted/); // it may be asleep again by now
      await eventually(async () => (await tell(server, "cellar")).notes > 0);
      assert.deepEqual(await tell(server, "cellar"), {
        motto: "cellar",
        notes: 1,
        rules: "second",
      });
      assert.equal(await tell(server, "attic"), 404);
    },
  );

  await t.test(
    "a scene that slept through a reload that it cannot take keeps its rules",
    async () => {
      await ann.go("cellar");
      for (let dug = 0; dug < 5; dug++) await ann.send("dig");
      await ann.page.evaluate(() => client.close());
      await becomes(server, "cellar", "asleep");
      fs.writeFileSync(path.join(game, "main.lua"), RULES.replace("0, 9999", "0, 3"));
      server.child.kill("SIGHUP");
      await eventually(async () => (await tell(server, "final")).rules === "first");
      const again = await enter(browser, server, "a");
      await again.isIn("cellar");
      assert.equal(await again.gold(), 6);
      await server.logged(/\[cellar\] not reloaded, the old rules go on/);
    },
  );
});

test("scenes that are stuck hold up no other, and a kill loses nothing", async (t) => {
  const phoenix = new Phoenix(t, makeGame(RULES), ...FLAGS, "--budget=4000000000");
  const server = await phoenix.rise();
  const browser = await launch(t);
  const [ann, bob, cat] = await Promise.all(
    [..."abc"].map((name) => enter(browser, phoenix, name)),
  );
  await Promise.all([bob.go("pit", "room"), cat.go("well", "room")]);
  for (const [player, scene] of [
    [bob, "pit"],
    [cat, "well"],
  ]) {
    await player.send("dig");
    player.send("spin").catch(() => {});
    await server.logged(new RegExp(`\\[${scene}\\] .*spinning`));
  }
  await ann.go("cellar", "room");
  assert.equal((await ann.send("dig")).result, 1);
  assert.equal((await fetch(new URL("/readyz", phoenix.url))).status, 200);
  await phoenix.kill();
  await ann.page.close();

  await phoenix.rise();
  await becomes(phoenix, "cellar", "running");
  const again = await enter(browser, phoenix, "a");
  await again.isIn("cellar");
  assert.equal(await again.gold(), 1);
  await eventually(async () => (await bob.send("dig")).result >= 2);
  await bob.isIn("pit");
  await again.send("close");
  await again.isIn("main");
  assert.equal(await again.gold(), 1);
  await becomes(phoenix, "cellar", undefined);
  await phoenix.server.stop();

  const [closed] = fs.readdirSync(path.join(phoenix.data, "closed"));
  assert.match(closed, /^\d+-cellar$/);
  for (const folder of [".", "scenes/pit", "scenes/well", `closed/${closed}`]) {
    const { stdout, stderr } = await run(["replay", path.join(phoenix.data, folder), "--json"]);
    assert.equal(JSON.parse(stdout).verified, true, stderr);
  }
});
