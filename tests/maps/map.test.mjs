// tellus map, and through it the reader. garden.tmj is what Tiled 1.8 exported from garden.tmx.
import assert from "node:assert/strict";
import fs from "node:fs";
import path from "node:path";
import { test } from "node:test";
import { fileURLToPath } from "node:url";
import zlib from "node:zlib";
import { assertComplaint, makeFolder, run } from "../cli/program.mjs";

const here = path.dirname(fileURLToPath(import.meta.url));
const garden = path.join(here, "garden/maps");
const shared = path.join(here, "../../../shared/maps");
const skip = !fs.existsSync(shared) && "there is no ../shared";

async function describe(file, cwd) {
  const { status, stdout, stderr } = await run(["map", file, "--json"], { cwd });
  assert.equal(status, 0, stderr);
  return JSON.parse(stdout);
}

/** The first of the files is the map. */
const read = (files) => describe(Object.keys(files)[0], makeFolder(files));

const sums = (map) => map.tile_layers.map(({ strays, ...layer }) => layer);
const objectsOf = (map) => map.layers.flatMap(({ objects = [] }) => objects);

/** XML has six digits of a number, and JSON fifteen. */
function assertAlike(a, b, place = "map") {
  if (typeof a === "number" && typeof b === "number") {
    assert.ok(Math.abs(a - b) <= 1e-5 * Math.abs(a), `${place}: ${a} and ${b}`);
  } else if (typeof a === "object" && typeof b === "object") {
    assert.deepEqual(Object.keys(a).sort(), Object.keys(b).sort(), place);
    for (const key of Object.keys(a).filter((key) => key !== "file")) {
      assertAlike(a[key], b[key], `${place}.${key}`);
    }
  } else {
    assert.equal(a, b, place);
  }
}

const tmx = (body, head = 'width="2" height="2"') =>
  `<map tilewidth="16" tileheight="16" ${head}>${body}</map>`;
const tmj = (more) =>
  JSON.stringify({ type: "map", width: 2, height: 2, tilewidth: 16, tileheight: 16, ...more });
const layer = (data, how = 'encoding="csv"', size = 'width="2" height="2"') =>
  `<layer name="A" ${size}><data ${how}>${data}</data></layer>`;
const objects = (body) => `<objectgroup>${body}</objectgroup>`;
const bytesOf = (gids) => Buffer.from(Uint32Array.from(gids).buffer);
const base64 = (bytes, compression = "", size = undefined) =>
  layer(bytes.toString("base64"), `encoding="base64" compression="${compression}"`, size);

/** A frame of one block, which is stored as it is. */
const zstd = (bytes) =>
  Buffer.from([
    0x28,
    0xb5,
    0x2f,
    0xfd,
    0x20,
    bytes.length,
    (bytes.length << 3) | 1,
    0,
    0,
    ...bytes,
  ]);

test("every map in ../shared gives its checksums, and twins agree", { skip }, async () => {
  const expected = JSON.parse(fs.readFileSync(path.join(shared, "expected.json"), "utf8"));
  const maps = new Map();
  for (const { file, tile_layers } of expected) {
    maps.set(file, await describe(file, shared));
    assert.deepEqual(sums(maps.get(file)), tile_layers, file);
  }
  const twins = [...maps.keys()].filter((file) => maps.has(file.replace(/\.json$|$/, ".tmx")));
  assert.ok(twins.length > 0);
  for (const file of twins) {
    assertAlike(maps.get(file), maps.get(file.replace(".json", ".tmx")), file);
  }
});

test("the garden is read whole, and the same from Tiled's JSON", async () => {
  const map = await describe("garden.tmx", garden);
  assertAlike(map, await describe("garden.tmj", garden));
  assert.deepEqual(map.properties, {
    answer: -42,
    boss: 2,
    music: "tune.ogg",
    password: "mellon & <é>",
    poem: "one\ntwo",
    rain: 0.25,
    sky: "#80112233",
    walled: true,
  });
  assert.equal(map.background, "#ff102030");
  assert.deepEqual(
    map.layers.map((it) => [it.path, it.type, it.visible, it.opacity, it.offset_x]),
    [
      ["Ground", "tiles", true, 1, 0],
      ["Walls", "tiles", false, 1, 0],
      ["Decor", "group", true, 0.5, 16],
      ["Decor/Mist", "image", true, 0.5, 20],
      ["Decor/Pots", "objects", true, 0.25, 16],
      ["Secrets", "objects", true, 1, 0],
    ],
  );
  assert.deepEqual(
    objectsOf(map).map((it) => [
      it.name,
      it.class,
      it.shape,
      it.place.x,
      it.place.y,
      it.properties,
    ]),
    [
      ["", "gnome", "tile", 6.5, 4, { hat: "red", health: 1 }],
      ["buried", "trapdoor", "tile", 1.5, 1.5, {}],
      ["Boss", "gnome", "tile", 6.5, 5.5, { hat: "red", health: 9 }],
      ["Gnome", "gnome", "tile", 0.5, 1.5, { hat: "red", health: 5 }],
      ["gate", "start", "point", 1.5, 1.5, {}],
      ["", "pond", "ellipse", 2, 4.5, {}],
      ["", "bed", "polygon", 5.25, 4.25, {}],
      ["", "fence", "polyline", 7.5, 2.5, {}],
      ["sign", "", "text", 2, 0.5, {}],
      ["shed", "", "rectangle", 5, 1.5, { solid: true }],
    ],
  );
  const { text, color, bold, halign, size } = objectsOf(map)[8].text;
  assert.deepEqual(
    [text, color, bold, halign, size],
    ["Keep off", "#ffff0000", true, "center", 16],
  );
  const [water, gnome] = map.tilesets[0].tiles;
  assert.equal(map.tilesets[0].image, "../public/plants.png");
  assert.deepEqual(water.animation[1], { id: 0, milliseconds: 50 });
  assert.equal(gnome.objects[0].width, 12);

  const { stdout } = await run(["map", path.join(garden, "garden.tmx")]);
  assert.match(stdout, /^layer Walls: 8 tiles in 48 cells, crc32 \w{8}, hidden$/m);
  assert.match(stdout, /^ {2}2 Boss: tile at 96, 96, class gnome, with health = 9, hat = "red"$/m);
});

test("every encoding gives the same cells", async () => {
  const gids = [1, 0, 0xffffffff, 0x80000002];
  const bytes = bytesOf(gids);
  const expected = {
    name: "A",
    cells: 4,
    nonzero: 3,
    crc32: zlib.gzipSync(bytes).subarray(-8, -4).reverse().toString("hex"),
  };
  const packed = { "": bytes, zlib: zlib.deflateSync(bytes), gzip: zlib.gzipSync(bytes) };
  const forms = [
    layer(`\r\n${gids.join(",\r\n")}\r\n`),
    layer(gids.map((gid) => (gid ? `<tile gid="${gid}"/>` : "<tile/>")).join("\n"), ""),
    layer(`<chunk x="-2" y="-1" width="2" height="2">${gids}</chunk>`),
    ...Object.entries({ ...packed, zstd: zstd(bytes) }).map(([name, it]) => base64(it, name)),
  ];
  const map = await read({ "a.tmx": tmx(forms.join("")) });
  assert.deepEqual(sums(map), Array(7).fill(expected));
  assert.equal(map.tile_layers[0].strays, 3);
});

test("an infinite map is as large as its chunks, however far apart", async () => {
  const chunk = (x, y) => ({ x, y, width: 1, height: 2, data: [1, 0] });
  const layers = [[chunk(-900000, 3), chunk(900000, -5)], []].map((chunks) => ({
    type: "tilelayer",
    chunks,
  }));
  const map = await read({ "a.tmj": tmj({ infinite: true, layers }) });
  assert.deepEqual(
    [map.first_column, map.columns, map.first_row, map.rows],
    [-900000, 1800001, -5, 10],
  );
  const empty = await read({ "a.tmx": tmx(layer(""), 'infinite="1"') });
  assert.equal(empty.tile_layers[0].cells, 0);
});

test("classes and lists nest, alike in both syntaxes, and class is spelt either way", async () => {
  const xml = `<object id="1" class="orc"><capsule/><properties>
    <property name="loot" type="class" propertytype="Bag"><properties>
      <property name="gold" type="float" value="3"/>
      <property name="key" type="class"><properties>
        <property name="bent" type="bool" value="false"/></properties></property>
    </properties></property>
    <property name="none" type="class">
    </property>
    <property name="route" type="list">
      <item type="int" value="1"/><item type="list"><item>a\nb</item></item><item value=""/>
    </property></properties></object>`;
  const route = [{ type: "int", value: 1 }, { type: "list", value: [{ value: "a\nb" }] }, {}];
  const properties = [
    { name: "loot", type: "class", value: { gold: 3, key: { bent: false } } },
    { name: "none", type: "class", value: {} },
    { name: "route", type: "list", value: route },
  ];
  const layers = [
    { type: "objectgroup", objects: [{ id: 1, type: "orc", capsule: true, properties }] },
  ];
  const map = await read({ "a.tmx": tmx(objects(xml)) });
  assertAlike(map, await read({ "a.json": tmj({ layers }) }));
  const [object] = objectsOf(map);
  assert.deepEqual([object.class, object.shape], ["orc", "capsule"]);
  assert.deepEqual(object.properties, {
    loot: { gold: 3, key: { bent: false } },
    none: {},
    route: [1, ["a\nb"], ""],
  });
});

test("a project gives classes their defaults, beneath all that the map sets", async () => {
  const member = (name, value) => ({ name, type: "int", value });
  const bag = { name: "bag", type: "class", propertyType: "Bag", value: { gold: 5 } };
  const project = (more) =>
    JSON.stringify({
      propertyTypes: [
        { name: "Bag", type: "class", members: [member("gold", 1), member("keys", 2), ...more] },
        { name: "orc", type: "class", members: [member("hp", 3), member("speed", 4), bag] },
        { name: "Mood", type: "enum", values: ["calm"] },
      ],
    });
  const set = (property) => `<properties><property ${property}/></properties>`;
  const tile = `<tile id="0" type="orc">${set('name="hp" type="int" value="7"')}</tile>`;
  const spare = set('name="spare" type="class" propertytype="Bag"');
  const cwd = makeFolder({
    m: tmx(
      `<tileset firstgid="1">${tile}</tileset>${objects(`<object gid="1">${spare}</object>`)}`,
    ),
    sound: project([]),
    endless: project([bag]),
  });
  const using = (file) => run(["map", "m", "--json", "--project", file], { cwd });
  assert.deepEqual(objectsOf(JSON.parse((await using("sound")).stdout))[0].properties, {
    hp: 7,
    speed: 4,
    bag: { gold: 5, keys: 2 },
    spare: { gold: 1, keys: 2 },
  });
  assertComplaint(await using("endless"), 1, /m: .*the class 'Bag' within itself/);
  assertComplaint(await using("gone"), 1, /m: no project: cannot read gone/);
});

test("a class within a class keeps the defaults that each of them gives it", async () => {
  const nest = (name, propertyType, value) => ({ name, type: "class", propertyType, value });
  const number = (name) => ({ name, type: "int", value: 0 });
  const propertyTypes = [
    { name: "Key", members: ["teeth", "rust", "size"].map(number) },
    { name: "Bag", members: [nest("key", "Key", {})] },
    { name: "orc", members: [nest("bag", "Bag", { key: { teeth: 3 } })] },
  ];
  const properties = [{ name: "bag", type: "class", value: { key: { rust: 1 } } }];
  const layers = [{ type: "objectgroup", objects: [{ type: "orc", properties }, { type: "orc" }] }];
  const cwd = makeFolder({ m: tmj({ layers }), p: JSON.stringify({ propertyTypes }) });
  const { stdout } = await run(["map", "m", "--json", "--project", "p"], { cwd });
  assert.deepEqual(
    objectsOf(JSON.parse(stdout)).map((it) => it.properties.bag.key),
    [
      { teeth: 3, rust: 1, size: 0 },
      { teeth: 3, rust: 0, size: 0 },
    ],
  );
});

test("a tile object is placed by its tileset's alignment", async () => {
  const names = "topleft top topright left center right bottomleft bottom bottomright unspecified"
    .split(" ")
    .map((name, n) => [name, n + 1]);
  const tilesets = names.map(
    ([name, gid]) => `<tileset firstgid="${gid}" objectalignment="${name}"><tile/></tileset>`,
  );
  const placed = names.map(([, gid]) => `<object gid="${gid}" width="32" height="32"/>`);
  const map = await read({ m: tmx(tilesets.join("") + objects(placed.join(""))) });
  assert.equal(
    objectsOf(map)
      .map(({ place }) => `${place.x},${place.y}`)
      .join(" "),
    "1,1 0,1 -1,1 1,0 0,0 -1,0 1,-1 0,-1 -1,-1 1,-1",
  );
});

test("each orientation keeps its data, and an isometric object lies along the grid", async () => {
  const point = '<objectgroup offsetx="32"><object x="16" y="32"><point/></object></objectgroup>';
  const of = (head) =>
    read({
      "a.tmx": `<map width="2" height="2" tilewidth="32" tileheight="16" ${head}>${point}</map>`,
    });
  const stagger = 'staggeraxis="x" staggerindex="even"';
  const hexagonal = await of(`orientation="hexagonal" hexsidelength="8" ${stagger}`);
  assert.deepEqual([hexagonal.hex_side, hexagonal.stagger_axis], [8, "x"]);
  assert.equal((await of(`orientation="staggered" ${stagger}`)).stagger_index, "even");
  const [{ place }] = objectsOf(await of('orientation="isometric"'));
  assert.deepEqual(place, { x: 2, y: 1, plane: "main" });
});

test("a template's tile is found in the map's tilesets, or its tileset is added", async () => {
  const template = (source) =>
    JSON.stringify({
      tileset: { firstgid: 3, source },
      object: { gid: 2 ** 31 + 4, name: source },
    });
  const map = await read({
    "a.tmx": tmx(
      `<tileset firstgid="11" source="b.tsj"/>${objects('<object template="t/b.tj"/><object template="t/d.tx"/>')}`,
    ),
    "b.tsj": JSON.stringify({ image: "b.png", tilecount: 10, tilewidth: 8, tileheight: 4 }),
    "c.tsx": '<tileset><tile id="1"><image source="c.png" width="5" height="6"/></tile></tileset>',
    "t/b.tj": template("../b.tsj"),
    "t/c.tj": template("../c.tsx"),
    "t/d.tx": '<template><object template="c.tj" height="7"/></template>',
  });
  assert.deepEqual(
    objectsOf(map).map(({ name, gid, width, height }) => [name, gid - 2 ** 31, width, height]),
    [
      ["../b.tsj", 12, 8, 4],
      ["../c.tsx", 22, 5, 7],
    ],
  );
});

test("a BOM, CRLF, backslashes, upper case and an old DOCTYPE change nothing", async () => {
  const windows = (name, edit = (text) => text) =>
    `\uFEFF${edit(fs.readFileSync(path.join(garden, name), "utf8")).replaceAll("\n", "\r\n")}`;
  const rename = (text) =>
    text
      .replace(/(source|template)="[^"]*"/g, (it) => it.replaceAll("/", "\\"))
      .replace(/\.(tsx|tx)"/g, (it) => it.toUpperCase())
      .replace("<map", '<!DOCTYPE map SYSTEM "map.dtd">\n<map');
  const plain = await describe("garden.tmx", garden);
  const parts = {
    "parts/plants.TSX": windows("parts/plants.tsx", rename),
    "parts/gnome.TX": windows("parts/gnome.tx", rename),
  };
  const wide = Buffer.from(windows("garden.tmx", rename).replace("UTF-8", "UTF-16"), "utf16le");
  assertAlike(await read({ "A.TMX": windows("garden.tmx", rename), ...parts }), plain);
  assertAlike(await read({ "A.TMX": wide, ...parts }), plain);
  assertAlike(await read({ "A.JSON": windows("garden.tmj") }), plain);
});

test("bad input is refused by file and cause", async () => {
  const zeros = Buffer.alloc(1 << 24);
  const four = bytesOf([1, 2, 3, 4]);
  const using = (name) => tmx(objects(`<object id="7" template="${name}"/>`));
  const resting = (name) => `<template><object template="${name}"/></template>`;
  const chain = Object.fromEntries(Array.from({ length: 20 }, (_, n) => [n, resting(n + 1)]));
  const long = `<properties><property name="a" value="${"x".repeat(1 << 20)}"/></properties>`;
  const entities = '<!DOCTYPE map [<!ENTITY a "aaaa"><!ENTITY b "&a;&a;&a;&a;">]>';
  const cases = [
    [
      tmx('<tileset firstgid="1" source="gone.tsx"/>'),
      /m: no tileset: cannot read gone.tsx: No such/,
    ],
    [tmx('<tileset firstgid="1" source="m"/>'), /m: it is no tileset, but says that it is a 'map'/],
    [tmx('<tileset firstgid="1" source="b"/>'), /b: line 1: it is cut short/, { b: "<tileset>" }],
    [tmx('<tileset firstgid="9"/><tileset firstgid="2"/>'), /'firstgid' must be .* from 9 to/],
    [tmx(layer("1,2,3")), /m: layer 'A': it has 3 tiles, but 2 by 2 takes 4/],
    [tmx(layer("1,2,3,4,5")), /it has 5 tiles, but 2 by 2 takes 4/],
    [tmx(layer("")), /it has 0 tiles/],
    [tmx(layer("1,,3,4")), /tile 2 is not a whole number of 32 bits/],
    [tmx(layer("1,2,3,4294967296")), /tile 4 is not a whole number/],
    [tmx(layer('<chunk width="1" height="1">1,2</chunk>')), /layer 'A', chunk 1: it has 2 tiles/],
    [tmj({ layers: [{ type: "tilelayer", width: 1, height: 1, data: [-1] }] }), /tile 1 is not/],
    [tmx(base64(four.subarray(1))), /15 bytes of tiles/],
    [tmx(layer("AA!A", 'encoding="base64"')), /base64 data is cut short or damaged/],
    [tmx(base64(zlib.deflateSync(four).subarray(0, -2), "zlib")), /zlib data is cut short/],
    [tmx(base64(zstd(four).subarray(0, -2), "zstd")), /zstd data is cut short/],
    [tmx(base64(zlib.gzipSync(zeros), "gzip")), /more than the 4 tiles that 2 by 2 takes/],
    [tmx(base64(zstd(Buffer.alloc(20)), "zstd")), /more than the 4 tiles/],
    [tmx(base64(four, "lzma")), /compression is 'lzma'/],
    [tmx(layer("1", "", 'width="1000000" height="1000000"')), /over 33554432 cells/],
    [tmx(layer("1", "", 'width="-1" height="1"')), /'width' must be a whole number from 0/],
    [using("gone.tx"), /m: object 7: no template: cannot read gone.tx/],
    [using("a"), /b: templates form a cycle, back to a/, { a: resting("b"), b: resting("./a") }],
    [using("0"), /templates rest on one another over 16 deep/, chain],
    [
      tmx(objects('<object template="a"/>'.repeat(300))),
      /takes over 256 MiB once it is read/,
      { a: `<template><object>${long}</object></template>` },
    ],
    [
      tmx('<tileset firstgid="1" source="a"/>'.repeat(300)),
      /m: the map takes over 256 MiB once it is read/,
      { a: `<tileset tilewidth="${" ".repeat(1 << 20)}1"/>` },
    ],
    [entities + tmx("&b;"), /m: its DOCTYPE has declarations, and XML entities are not expanded/],
    [tmx("<group>".repeat(50000)), /m: it is nested over 100 deep/],
    [`{"layers":${"[".repeat(50000)}`, /m: it is nested over 100 deep/],
    [tmx("<a/>".repeat(500000)), /over 500000 elements/],
    [Buffer.concat([zeros, four]), /m is larger than the limit of 16777216 bytes/],
    [tmx(objects('<object id="3" x="1,5"/>')), /object 3: 'x' must be a number, not '1,5'/],
    [tmx(objects('<object x="nan"/>')), /'x' must be a number/],
    [tmx(objects('<object><polygon points="0,0 5"/></object>')), /'y' must be a number/],
    [tmx("", 'orientation="round"'), /no orientation 'round'/],
    [tmj({ layers: {} }), /'layers' must be a list/],
    [tmj({ tilewidth: 0 }), /'tilewidth' must be a whole number from 1/],
    ['{"name": "a package"}', /no map of Tiled's/],
    ['{\n"layers": [,]}', /m: line 2: /],
    [Buffer.from(`\uFEFF${tmj()}`, "utf16le"), /save JSON as UTF-8/],
    ["<svg/>", /begins with <svg>/],
    ["PNG", /neither Tiled's XML nor its JSON/],
    ["\n", /m: it is empty/],
  ];
  for (const [text, complaint, others] of cases) {
    const cwd = makeFolder({ m: text, ...others });
    assertComplaint(await run(["map", "m"], { cwd }), 1, complaint);
  }
  assertComplaint(await run(["map", "gone.tmx"]), 1, /^tellus map: cannot read gone.tmx/);
});
