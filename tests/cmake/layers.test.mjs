// The check of #include lines, run with the map of layers that the build wrote.
import assert from "node:assert/strict";
import { spawnSync } from "node:child_process";
import { mkdirSync, mkdtempSync, rmSync, writeFileSync } from "node:fs";
import { tmpdir } from "node:os";
import { dirname, join } from "node:path";
import { test } from "node:test";
import { fileURLToPath } from "node:url";

const checker = fileURLToPath(new URL("../../cmake/check_includes.cmake", import.meta.url));
const map = join(dirname(process.env.TELLUS), "layers", "map.cmake");

function check(layer, includes, name = "file.c") {
  const folder = mkdtempSync(join(tmpdir(), "tellus-layers-"));
  try {
    const file = join(folder, name);
    mkdirSync(dirname(file), { recursive: true });
    writeFileSync(file, includes.map((header) => `#include ${header}\n`).join(""));
    const args = [`-DMAP=${map}`, `-DLAYER=${layer}`, `-DFILES=${file}`, "-P", checker];
    const { status, stderr } = spawnSync("cmake", args, { encoding: "utf8" });
    return { status, message: stderr.replace(/\s+/g, " ") };
  } finally {
    rmSync(folder, { recursive: true });
  }
}

test("a layer may include its own headers, those below it and the system's", () => {
  const includes = ['"sync/a.h"', '"base/error.h"', "<tellus/world.h>", "<sys/types.h>"];
  assert.deepEqual(check("sync", includes), { status: 0, message: "" });
});

for (const [layer, include, expected, name] of [
  ["wire", '"world/a.h"', /wire may not use world/],
  ["client", "<sync/a.h>", /client may not use sync/],
  ["link", "<tellus/world.h>", /link may not use world/],
  ["script", "<tellus/tellus.h>", /script may not use host/],
  ["world", "<uv.h>", /world may not use host/],
  ["world", "<zstd.h>", /world may not use maps or store/],
  ["items", '"base/error.h"', /items may use only the public API/],
  ["base", '"../host/a.h"', /name a header as LAYER\/NAME\.h/],
  ["cli", "<tellus/unlisted.h>", /no layer in CMakeLists\.txt lists/],
  ["world", '"base/error.h"', /is public/, "include/tellus/a.h"],
]) {
  test(`${name ?? layer} may not include ${include}`, () => {
    const { status, message } = check(layer, ["<stdint.h> // first; [fine]", include], name);
    assert.equal(status, 1);
    assert.match(message, expected);
  });
}
