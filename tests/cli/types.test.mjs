// tellus types, as TypeScript reads what it writes.
import assert from "node:assert/strict";
import fs from "node:fs";
import path from "node:path";
import { test } from "node:test";
import { assertComplaint, makeFolder, makeGame, meadow, run } from "./program.mjs";

const games = path.dirname(meadow);
const root = path.dirname(games);

async function typesOf(game) {
  const { status, stdout, stderr } = await run(["types", game]);
  assert.equal(status, 0, stderr);
  return stdout;
}

const ODD = ['a"b', "back\\slash", "new\nline", "*/", "\u2028", "é🌳", "1st"];
const inLua = (text) => `"${[...Buffer.from(text)].map((byte) => `\\${byte}`).join("")}"`;

const ZOO = `
  print("this is no TypeScript")
  local odd = tellus.enum { ${ODD.map(inLua)} }
  local size = tellus.enum { "small", "large" }
  tellus.kind("class", {
    new = tellus.bool(),
    legs = tellus.int(0, 8),
    odd = odd,
    mate = tellus.entity("class"),
    herd = tellus.list(tellus.entity("class"), 4),
    sizes = tellus.list(size, 4),
    by_size = tellus.map(size, odd, 2),
    by_name = tellus.map(tellus.string(8), tellus.fixed(0, 1), 2),
    by_number = tellus.map(tellus.int(0, 9), tellus.bool(), 2),
    purse = tellus.int(0, 9, { visible = "owner" }),
    plan = tellus.string(8, { visible = "server" }),
  })
  tellus.kind("rock", { age = tellus.int(0, 9, { visible = "server" }) })
  tellus.command("feed", { beast = tellus.entity("class"), size = size }, function() end)
  tellus.command("wait", {}, function() end)
  tellus.event("roar", { way = tellus.angle(), odd = odd })
`;

const PRELUDE = `
  import { connect } from "/tellus/tellus.js";
  import type { Game, Kinds } from "./zoo.ts";
  import type { Game as Bare } from "./bare.ts";
  type Same<A, B> = [A, B] extends [B, A] ? true : false;
  const client = await connect<Game>();
  const bare = await connect<Bare>();
  const scored = await connect<Game & { results: { feed: number } }>();
  const beast = client.poses(0, "class").entities[0]!.fields;
  const rock = client.poses(0, "rock").entities[0]!.fields;
`;

const RIGHT = [
  `true satisfies Same<Kinds["class"]["odd"], ${ODD.map((text) => JSON.stringify(text)).join("|")}>`,
  `true satisfies Same<typeof beast.herd, readonly (number | null)[]>`,
  `true satisfies Same<typeof beast.sizes, readonly ("small" | "large")[]>`,
  `true satisfies Same<typeof beast.purse, number | null>`,
  `beast.new satisfies boolean; beast.legs satisfies number`,
  `beast.by_size.small?.length; beast.by_name.ann?.toFixed(); beast.by_number[3]?.valueOf()`,
  `client.on("enter", (one) => one.kind === "class" && one.fields.legs.toFixed())`,
  `client.on("event", ({ name, args }) => name === "roar" && args.way.toFixed())`,
  `client.send("feed", { beast: 1 }); client.send("feed", { beast: 1, size: "large" })`,
  `client.send("wait"); client.send("wait", {})`,
  `scored.send("feed", { beast: 1 }).then((answer) => answer.ok && answer.result.toFixed())`,
];

const WRONG = [
  `beast.plan`,
  `rock.age`,
  `beast.purse.toFixed()`,
  `client.entities.get(beast.mate)`,
  `beast.odd === "ab"`,
  `beast.sizes.push("small")`,
  `beast.by_size.huge`,
  `beast.by_size.small.length`,
  `beast.by_number.three`,
  `client.on("enter", (one) => one.fields.legs)`,
  `client.on("event", ({ name }) => name === "purr")`,
  `client.send("fed")`,
  `client.send("feed", {})`,
  `client.send("feed", { beast: null })`,
  `client.send("feed", { beast: 1, size: "huge" })`,
  `client.send("wait", { seconds: 1 })`,
  `bare.send("wait")`,
];

test("tsc takes each right use, and refuses each wrong one", async () => {
  const wrong = WRONG.map((line) => `// @ts-expect-error\n${line}`);
  const folder = makeFolder({
    "zoo.ts": await typesOf(makeGame(ZOO)),
    "bare.ts": await typesOf(makeGame("tellus.game {}")),
    "page.ts": [PRELUDE, ...RIGHT, ...wrong].join(";\n"),
    "tsconfig.json": JSON.stringify({ extends: path.join(root, "tsconfig.json"), include: ["."] }),
  });
  const tsc = path.join(root, "node_modules/typescript/bin/tsc");
  const { status, stdout } = await run([tsc, "-p", folder], { command: process.execPath });
  assert.equal(stdout, "");
  assert.equal(status, 0);
});

for (const name of ["arena", "foundry", "meadow"]) {
  test(`${name}'s types are current`, async () => {
    const file = `games/${name}/schema.ts`;
    assert.ok(
      fs.readFileSync(path.join(root, file), "utf8") === (await typesOf(path.join(games, name))),
      `run: build/tellus types games/${name} > ${file}`,
    );
  });
}

test("a game that does not load gets its error, and no types", async () => {
  const result = await run(["types", makeGame('tellus.kind("two words", {})')]);
  assertComplaint(result, 1, /main\.lua:1: .*letters, digits and underscores/);
  assert.equal(result.stdout, "");
});
