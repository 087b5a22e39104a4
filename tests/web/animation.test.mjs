// Animation queues compiled to WebAssembly, against the golden hash of their native test.
import assert from "node:assert/strict";
import { spawnSync } from "node:child_process";
import fs from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { test } from "node:test";
import { fileURLToPath } from "node:url";

const root = fileURLToPath(new URL("../..", import.meta.url));

const program = `
#include "world/golden_history.h"
__attribute__((export_name("hash"))) uint64_t hash(void) { return golden_history_hash(); }
__attribute__((export_name("expected"))) uint64_t expected(void) { return GOLDEN_HISTORY_HASH; }
`;

function sourcesOf(layer, pattern) {
  return fs
    .readdirSync(join(root, "src", layer))
    .filter((file) => file.endsWith(".c") && pattern.test(file))
    .map((file) => `src/${layer}/${file}`);
}

test("a history has the same hash in WebAssembly", async (t) => {
  const folder = fs.mkdtempSync(join(tmpdir(), "tellus-animation-"));
  t.after(() => fs.rmSync(folder, { recursive: true }));
  const output = join(folder, "animation.wasm");
  const args = [
    ["--target=wasm32-wasi", "-mexec-model=reactor", "-std=c11", "-Os", "-ffp-contract=off"],
    ["-Iinclude", "-Isrc", "-Itests", "-idirafter", "/usr/include", "-o", output],
    sourcesOf("base", /^(error|hash|memory|pool|text|trigonometry)/),
    sourcesOf("wire", /^bits/),
    sourcesOf("world", /^(step|animation|playhead)/),
    ["-x", "c", "-"],
  ].flat();
  const clang = spawnSync("clang", args, { cwd: root, input: program, encoding: "utf8" });
  assert.equal(clang.status, 0, clang.error?.message ?? clang.stderr);
  // The C library links calls for files along with snprintf, but none may be used.
  const noSystem = new Proxy({}, { get: (_, name) => () => assert.fail(`called ${name}`) });
  const imports = { wasi_snapshot_preview1: noSystem };
  const { instance } = await WebAssembly.instantiate(fs.readFileSync(output), imports);
  instance.exports._initialize();
  assert.equal(instance.exports.hash(), instance.exports.expected());
});
