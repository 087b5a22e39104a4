// What the native client library holds, needs and exports.
import assert from "node:assert/strict";
import { execFileSync } from "node:child_process";
import path from "node:path";
import { test } from "node:test";
import { program } from "../cli/program.mjs";

const library = (suffix) => path.join(path.dirname(program), "native", `libtellus.${suffix}`);
const symbols = (...args) =>
  execFileSync("nm", ["--just-symbols", ...args], { encoding: "utf8", maxBuffer: 1 << 26 })
    .trim()
    .split("\n");

for (const suffix of ["so", "a"]) {
  test(`libtellus.${suffix} neither holds nor needs Lua or the server`, () => {
    const all = symbols(library(suffix));
    assert.ok(all.includes("tl_native_update"));
    const foreign =
      /^(luaL?_|uv_|lws_|tl_(server|world|game|host|gate|netcode_server|token_issue))/;
    assert.deepEqual(
      all.filter((name) => foreign.test(name)),
      [],
    );
  });
}

test("the shared library exports its API alone, and lacks nothing of its own", () => {
  const exported = symbols("-D", "--defined-only", library("so"));
  for (const name of ["tl_native_send", "tl_value_named", "tl_client_avatar", "tl_status_name"]) {
    assert.ok(exported.includes(name), name);
  }
  for (const name of ["tl_native_create_over", "tl_port_open", "tl_allocate"]) {
    assert.ok(!exported.includes(name), name);
  }
  assert.ok(exported.every((name) => name.startsWith("tl_")));
  assert.ok(!symbols("-D", "-u", library("so")).some((name) => name.startsWith("tl_")));
});
