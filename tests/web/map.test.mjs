// What a page is handed of a game's maps, and what it is not.
import assert from "node:assert/strict";
import fs from "node:fs";
import path from "node:path";
import { test } from "node:test";
import { serve } from "../cli/program.mjs";
import { newData } from "../cli/saved.mjs";
import { screen } from "../cli/theatre.mjs";
import { copyGarden, edit } from "../maps/garden.mjs";
import { launch, open } from "./browser.mjs";

const SIDE = 200;
const noise = (n) => Math.imul(n * n + 1, 0x9e3779b1) >>> 8;

/** The garden, with a plane whose map takes many messages. */
function makeEstate() {
  const game = copyGarden();
  const heel = '<object id="2" name="heel" visible="0"/>';
  edit(game, "maps/parts/plants.tsx", "</objectgroup>", `${heel}</objectgroup>`);
  const data = Array.from({ length: SIDE * SIDE }, (_, n) => noise(n));
  const chunks = [{ x: -7, y: -100, width: SIDE, height: SIDE, data }];
  const layers = [{ type: "tilelayer", chunks }];
  const wood = { infinite: true, tilewidth: 8, tileheight: 8, layers };
  fs.writeFileSync(path.join(game, "wood.json"), JSON.stringify(wood));
  const load = 'tellus.maps.load("wood.json", { plane = "wood", show = true })';
  fs.appendFileSync(path.join(game, "main.lua"), load);
  return game;
}

async function join(page, options = {}) {
  await page.evaluate(async (options) => {
    const { connect } = await import("/tellus/tellus.js");
    window.client = await connect("/ws", options);
    window.told = [];
    client.on("map", (map) => told.push(map?.plane ?? null));
  }, options);
  await page.waitForFunction(() => told.length > 0);
}

test("maps", async (t) => {
  const game = makeEstate();
  const data = newData();
  const server = await serve(t, game, ["--watch", "--data", data]);
  const page = await open(await launch(t), server.url);
  await join(page, { lossy: true });
  const go = (plane) => page.evaluate((plane) => client.send("go", { plane }), plane);

  await t.test("a page has the layers that are shown, and no secret", async () => {
    const text = await page.evaluate(() => JSON.stringify(client.map));
    assert.doesNotMatch(text, /Walls|Secrets|Boss|gate|buried|trapdoor|heel|mellon|garden.tmx/);
    const { layers, tilesets, x, size, tileWidth } = JSON.parse(text);
    assert.deepEqual([x, size, tileWidth], [-4, 2, 16]);
    assert.deepEqual(
      layers.map(({ path }) => path),
      ["Ground", "Decor/Mist", "Decor/Pots"],
    );
    assert.deepEqual(layers[2].objects[0].place, { x: 9, y: 8, plane: "main" });
    assert.equal(tilesets[0].tiles.find((tile) => tile.class === "gnome").objects.length, 1);
    assert.equal(tilesets[0].image, `${server.url}plants.png`);

    const tiles = await page.evaluate(() => {
      const { tile, layers } = client.map;
      const [turned, water] = [layers[0].gid(5, 0), layers[0].gid(2, 2)];
      return [tile(turned), tile(water, 99), tile(water, 250), tile(layers[0].gid(7, 5))];
    });
    assert.deepEqual(
      tiles.map((it) => it && [it.class, it.x, it.y, it.flipX, it.flipY, it.flipDiagonal]),
      [
        ["", 2, 2, true, false, true],
        ["water", 20, 2, false, false, false],
        ["water", 2, 2, false, false, false],
        null,
      ],
    );
  });

  await t.test("each flip is painted as Tiled paints it", async () => {
    // A tile has a white bar along the left half of its top.
    const bars = await page.evaluate(async () => {
      const pen = document.querySelector("canvas").getContext("2d");
      await client.map.loadImages();
      client.map.paint(pen);
      const spots = [
        [6, 1],
        [9, 1],
        [6, 14],
        [9, 14],
        [1, 6],
        [14, 6],
        [1, 9],
        [14, 9],
      ];
      return spots.map((_, column) =>
        spots.findIndex(([x, y]) => pen.getImageData(16 * column + x, y, 1, 1).data[0] === 255),
      );
    });
    assert.deepEqual(bars, [0, 1, 2, 3, 4, 5, 6, 7]);
  });

  await t.test("a large map comes whole through loss, and answers do not wait for it", async () => {
    const meanwhile = await page.evaluate(async () => {
      await client.send("go", { plane: "wood" });
      await client.send("go", { plane: "wood" });
      client.simulate({ loss: 0.05 });
      return client.map.plane;
    });
    assert.equal(meanwhile, "main");
    await page.waitForFunction(() => client.map.plane === "wood");
    const [cells, wrong, near] = await page.evaluate(`{
      const [layer] = client.map.layers;
      let [cells, wrong, near] = [0, 0, []];
      layer.forEach((gid, column, row) => {
        const n = (row + 100) * ${SIDE} + column + 7;
        wrong += n !== cells++ || gid !== (${noise})(n) || gid !== layer.gid(column, row);
      });
      layer.forEach((_, ...cell) => near.push(cell.join()), { left: -1, top: -17, right: 1, bottom: -15 });
      [cells, wrong, near];
    }`);
    assert.deepEqual([cells, wrong], [SIDE * SIDE, 0]);
    assert.deepEqual(near, ["-1,-17", "0,-17", "-1,-16", "0,-16"]);
    await page.evaluate(() => client.simulate({}));
  });

  await t.test("the map follows the plane, an edit and a migration", async () => {
    await go("void");
    await page.waitForFunction(() => client.map === null);
    await page.evaluate(async () => {
      await client.send("go", { plane: "wood" }); // and leave before it has come
      await client.send("go", { plane: "main" });
    });
    await page.waitForFunction(() => client.map?.plane === "main");
    edit(game, "maps/garden.tmx", "1,1,2,2,", "1,2,2,2,");
    await page.waitForFunction(() => client.map.layers[0].gid(1, 2) === 2);
    assert.deepEqual(await page.evaluate(() => told.splice(0)), [
      "main",
      "wood",
      null,
      "main",
      "main",
    ]);
    await page.evaluate(() => (window.before = client.map));
    edit(game, "main.lua", '"visitor", {}', '"visitor", { hungry = tellus.bool() }');
    await page.waitForFunction(() => client.map && client.map !== before);
  });

  await t.test("a replay shows the map of its tick, from the recording", async () => {
    await page.evaluate(() => client.close());
    await server.stop();
    fs.rmSync(path.join(game, "maps"), { recursive: true });
    const replay = await screen(t, data);
    const { last_tick } = await replay.obeys("pause");
    await replay.obeys("seek/1");
    await page.goto(new URL("/index.html", replay.url).href);
    await join(page);
    assert.equal(await page.evaluate(() => client.map.layers[0].gid(1, 2)), 1);
    await replay.obeys(`seek/${last_tick}`);
    await page.waitForFunction(() => client.map?.layers[0].gid(1, 2) === 2);
  });
  assert.deepEqual(page.errors, []);
});
