// What the libraries hold, need and export.
import assert from "node:assert/strict";
import { execFileSync } from "node:child_process";
import fs from "node:fs";
import path from "node:path";
import { test } from "node:test";
import { makeFolder, program } from "../cli/program.mjs";

const library = (file) => path.join(path.dirname(program), "native", file);
const symbols = (...args) =>
  execFileSync("nm", ["--just-symbols", ...args], { encoding: "utf8", maxBuffer: 1 << 26 })
    .trim()
    .split("\n");

// tl_game_bundle shares its file with a part of `require`.
const SERVER =
  /^(uv_|lws_|tl_(server|game(?!_bundle)|rewind|factory|host|gate|netcode_server|token_issue))/;

for (const [name, lua] of [
  ["libtellus-client", false],
  ["libtellus-client-lua", true],
]) {
  for (const file of [`${name}.so`, `${name}.a`]) {
    test(`${file} neither holds nor needs ${lua ? "" : "Lua or "}the server`, () => {
      const all = symbols(library(file));
      assert.ok(all.includes("tl_native_update"));
      assert.deepEqual(
        all.filter((symbol) => SERVER.test(symbol)),
        [],
      );
      assert.equal(
        all.some((symbol) => /^luaL?_/.test(symbol)),
        lua,
      );
    });
  }

  test(`${name}.so exports its API alone`, () => {
    const exported = symbols("-D", "--defined-only", library(`${name}.so`));
    const api = ["native_send", "value_named", "client_avatar", "status_name", "client_predict"];
    for (const symbol of [...api, "entity_move", "tiles_slide"]) {
      assert.ok(exported.includes(`tl_${symbol}`), symbol);
    }
    for (const symbol of ["tl_native_create_over", "tl_port_open", "tl_allocate"]) {
      assert.ok(!exported.includes(symbol), symbol);
    }
    assert.equal(exported.includes("tl_client_predict_lua"), lua);
    assert.ok(exported.every((symbol) => symbol.startsWith("tl_")));
  });
}

test("libtellus.so exports each function that a public header declares, and no more", () => {
  // GCC lists the declarations, so this does not share a mistake with the build's own reading.
  const includes = fs.readdirSync("include/tellus").map((name) => `#include <tellus/${name}>\n`);
  const folder = makeFolder({ "all.c": includes.join("") });
  const [source, list] = ["all.c", "declared"].map((name) => path.join(folder, name));
  execFileSync("gcc", ["-Iinclude", "-fsyntax-only", "-aux-info", list, source]);
  const declared = fs.readFileSync(list, "utf8").matchAll(/tellus\/.* \*\/ extern .*?(\w+) \(/g);
  assert.deepEqual(
    new Set(symbols("-D", "--defined-only", library("libtellus.so"))),
    new Set(Array.from(declared, ([, name]) => name)),
  );
});

for (const name of ["libtellus", "libtellus-client", "libtellus-client-lua"]) {
  test(`${name} lacks nothing of its own`, () => {
    const ours = (symbol) => symbol.startsWith("tl_");
    assert.deepEqual(symbols("-D", "-u", library(`${name}.so`)).filter(ours), []);
    const defined = new Set(symbols("--defined-only", library(`${name}.a`)));
    const needed = symbols("-u", library(`${name}.a`)).filter(ours);
    assert.deepEqual(
      needed.filter((symbol) => !defined.has(symbol)),
      [],
    );
  });
}
