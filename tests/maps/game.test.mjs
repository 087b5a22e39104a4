// Maps in games: read by scripts, kept with a world, and reloaded.
import assert from "node:assert/strict";
import { randomBytes } from "node:crypto";
import fs from "node:fs";
import path from "node:path";
import { test } from "node:test";
import { deflateSync } from "node:zlib";
import { makeFolder, makeGame, run, serve } from "../cli/program.mjs";
import { newData, runJson } from "../cli/saved.mjs";
import { copyGarden, edit, garden } from "./garden.mjs";

async function replay(data, ...options) {
  const { status, stdout, stderr } = await run(["replay", data, ...options]);
  assert.equal(status, 0, stderr);
  return JSON.parse(stdout);
}

const tmx = (body, head = "") =>
  `<map width="1" height="1" tilewidth="8" tileheight="8" ${head}>${body}</map>`;

test("the garden passes its own tests", async () => {
  const { status, stdout, stderr } = await run(["test", garden]);
  assert.equal(status, 0, stdout + stderr);
});

test("a world keeps its maps, and hears of each change once: by --watch, or at a restart", async (t) => {
  const game = copyGarden();
  const data = newData();
  edit(game, "garden.lua", "or 0) + 1", 'or 0) + 1 print("layout " .. tellus.data.layouts)');
  const server = await serve(t, game, ["--watch", "--data", data]);
  edit(game, "maps/garden.tmx", "4,4,4,4,4,4,4,4", "4,0,4,4,4,4,4,4");
  await server.logged(/layout 2\n/);
  edit(game, "maps/parts/gnome.tx", "</template>", "");
  await server.logged(
    /not reloaded.*garden.lua:\d+: maps\/parts\/gnome.tx: line \d+: it is cut short/,
  );
  edit(game, "maps/parts/gnome.tx", "</object>", "</object></template>");
  await server.logged(/layout 3\n/);
  await server.stop();

  edit(game, "main.lua", "A game", "The game");
  await runJson(game, "--data", data, "--ticks=3");
  edit(game, "maps/parts/plants.tsx", "water", "mud");
  const { hash } = await runJson(game, "--data", data, "--ticks=3");

  fs.rmSync(game, { recursive: true });
  const replayed = await replay(data, "--json", "--from=0");
  assert.deepEqual([replayed.verified, replayed.hash], [true, hash]);
  const dump = await replay(data, "--dump");
  assert.equal(dump.world.data.layouts, 4);
  assert.deepEqual(dump.planes[0].tiles.rows.slice(0, 3), ["W.WWWWWW", "....##.|", ".......|"]);
});

test("an infinite map's grid lies where its chunks do", async () => {
  const chunk = '<chunk x="-17" y="-1" width="3" height="2">1,0,0,0,0,1</chunk>';
  const game = makeGame(
    `local map = tellus.maps.load("a.tmx", { plane = "deep", y = 10 })
     tellus.on("start", function()
       map:grid { layers = { Rock = "#" }, empty = "_" }
       for column, row in map:tiles("A") do assert(tellus.tiles.get(map:place(column, row)) == "#") end
     end)`,
    {
      "a.tmx": tmx(
        `<group name="Rock"><layer name="A"><data>${chunk}</data></layer></group>`,
        'infinite="1"',
      ),
    },
  );
  const data = newData();
  const { status, stderr } = await run(["run", game, "--ticks=1", "--data", data]);
  assert.equal(status, 0, stderr);
  assert.match(stderr, /a.tmx: layer 'Rock\/A': no tileset has 2 of its tiles/);
  const { x, y, rows } = (await replay(data, "--dump")).planes[1].tiles;
  assert.deepEqual([x, y, rows], [-17, 9, ["#__", "__#"]]);
});

test("a large polygon, and many objects that name one another, fit a handler's budget", async () => {
  const [side, corners, count] = [512, 200, 3000];
  const turn = (n) => (2 * Math.PI * n) / corners;
  // A half of a ring, turned, that runs off the map at both ends.
  const arc = (radius) =>
    Array.from({ length: corners / 2 + 1 }, (_, n) =>
      [Math.cos(turn(n)), Math.sin(turn(n))].map((it) => it * radius * 8),
    );
  const points = [...arc(300), ...arc(100).reverse()].join(" ");
  const moat = `<object id="${count + 1}" type="moat" x="2048" y="2048" rotation="90">
    <polygon points="${points}"/></object>`;
  const posts = Array.from(
    { length: count },
    (_, n) => `<object id="${n + 1}" name="post ${n >> 1}"/>`,
  );
  const game = makeGame(
    `local map = tellus.maps.load("a.tmx")
     tellus.on("tick", function()
       map:grid { classes = { moat = "~" } }
       for column = 0, ${side - 1} do
         for row = column % 7, ${side - 1}, 7 do
           local far = math.sqrt((column - 255.5) ^ 2 + (row - 255.5) ^ 2)
           if math.abs(far - 100) > 0.1 and math.abs(far - 300) > 0.1 then
             local wet = column < 256 and far > 100 and far < 300
             assert(tellus.tiles.get(map:place(column, row)) == (wet and "~" or "."))
           end
         end
       end
       for id = 1, ${count} do
         assert(map:object(map:object(id).name).id == id - (id + 1) % 2)
       end
       print("all found")
     end)`,
    {
      "a.tmx": `<map width="${side}" height="${side}" tilewidth="8" tileheight="8">
        <objectgroup>${moat}${posts.join("")}</objectgroup></map>`,
    },
  );
  const { stdout, stderr } = await run(["run", game, "--ticks=1"]);
  assert.match(stdout + stderr, /all found/);
});

test("the grid of a large map with a large tileset fits a handler's budget", async () => {
  const gids = Uint32Array.from({ length: 1 << 20 }, (_, n) => 1 + (n % 2000));
  const layer = `<layer width="1024" height="1024"><data encoding="base64" compression="zlib">
    ${deflateSync(gids).toString("base64")}</data></layer>`;
  const game = makeGame(
    `local map = tellus.maps.load("a.tmx")
     tellus.on("tick", function()
       map:grid { classes = { rock = "#" } }
       print(tellus.tiles.get(map:place(999, 0)) .. tellus.tiles.get(map:place(1000, 0)))
     end)`,
    {
      "a.tmx": `<map width="1024" height="1024" tilewidth="8" tileheight="8">
        <tileset firstgid="1" tilecount="2000"><image source="a.png"/>
          <tile id="999" type="rock"/></tileset>${layer.repeat(3)}</map>`,
    },
  );
  const { stdout, stderr } = await run(["run", game, "--ticks=1"]);
  assert.match(stdout + stderr, /#\.$/m);
});

test("a game's map is refused by file and cause, and reads nothing outside the game", async () => {
  const outside = makeFolder({ "b.tsx": "<tileset/>" });
  const using = (source) => tmx(`<tileset firstgid="1" source="${source}"/>`);
  const picture = (source) => tmx(`<imagelayer name="A"><image source="${source}"/></imagelayer>`);
  const noise = deflateSync(randomBytes(4 * 1500 * 1500), { level: 0 }).toString("base64");
  const noisy = `<layer width="1500" height="1500"><data encoding="base64" compression="zlib">${noise}</data></layer>`;
  const load = (options = "") => `local map = tellus.maps.load("a.tmx", { ${options} }) `;
  const cases = [
    [
      load(),
      using(`../${path.basename(outside)}/b.tsx`),
      /a.tmx: the tileset \.\..* is outside the game/,
    ],
    [load(), using(`${outside}/b.tsx`), /is outside the game's folder/],
    [load(), using("C:\\b.tsx"), /the tileset C:\/b.tsx is outside/],
    [load(), using("a\\..\\..\\b.tsx"), /the tileset \.\.\/b.tsx is outside/],
    [load(), using("link/b.tsx"), /a.tmx: no tileset: there is no file link\/b.tsx inside/],
    [load('project = "../p"'), tmx(""), /the project \.\.\/p is outside/],
    ['tellus.maps.load("../a.tmx")', "", /the map \.\.\/a.tmx is outside/],
    ['tellus.maps.load("b.tmx")', "", /main.lua:1: there is no file b.tmx/],
    [load("show = true"), picture("a.png"), /a.tmx: it shows the image a.png, .* into public\//],
    [load('show = { "B" }'), picture("a.png"), /a.tmx has no layer 'B'/],
    [load("show = { A = true }"), picture("a.png"), /show must be true, or a list/],
    [load("show = true").repeat(2), tmx(""), /the plane "main" shows a.tmx already/],
    [load("show = true"), tmx(noisy), /a.tmx: what it shows takes over 8388608 bytes to send/],
    [
      `${load()} tellus.on("start", function() map:grid() end)`,
      tmx("", 'orientation="isometric"'),
      /a.tmx is isometric, and only an orthogonal map makes a grid/,
    ],
  ];
  for (const [script, map, complaint] of cases) {
    const game = makeGame(script, { "a.tmx": map });
    fs.symlinkSync(outside, path.join(game, "link"));
    const { status, stderr } = await run(["run", game, "--ticks=1"]);
    assert.match(stderr, complaint);
    assert.equal(status, 1);
  }
});

test("a shared file may load a map, of which a client has only a stand-in", async () => {
  const game = copyGarden();
  const rule = `
    tellus.shared()
    local map = tellus.maps.load("maps/garden.tmx")
    tellus.command("look", {}, function() map:tile("Ground", 0, 0) end, { predict = true })`;
  fs.writeFileSync(path.join(game, "look.lua"), rule);
  fs.appendFileSync(path.join(game, "main.lua"), 'require "look"');
  fs.writeFileSync(path.join(game, "bot.lua"), 'return function(bot) bot.send("look") end');
  const { status, stdout, stderr } = await run(["check", game, "--json"]);
  assert.equal(status, 0, stderr);
  assert.match(JSON.parse(stdout).stops[0].where, /look.lua:4: tellus.maps/);
});
