// Builds tellus.wasm, tellus.js, pixi.js and replay/ into $TELLUS_WEB_OUT, by default build/web.
import { spawnSync } from "node:child_process";
import { copyFileSync, mkdirSync, readdirSync } from "node:fs";
import { dirname, join, resolve } from "node:path";
import { fileURLToPath } from "node:url";
import { build } from "esbuild";

const root = dirname(dirname(fileURLToPath(import.meta.url)));
const out = resolve(root, process.env.TELLUS_WEB_OUT || "build/web");

const wholeLayers = ["base", "wire", "link", "client"];
const sharedWithWorld = [
  ["schema", "schema_manner", "schema_wire", "type", "value", "row", "edits", "result"],
  ["act", "animation", "animation_diff", "playhead", "step", "step_delta", "step_text"],
].flat();

// Besides those that the glue marks.
const exported = [
  ["malloc", "free"],
  ["persist", "fill_defaults", "merge", "progress", "parse", "print"].map(
    (verb) => `tl_step_${verb}`,
  ),
  ["blank", "release", "clear", "set_limit", "add", "replace", "animate", "step", "print"].map(
    (verb) => `tl_animation_${verb}`,
  ),
].flat();

function sourcesOf(layer) {
  return readdirSync(join(root, "src", layer))
    .filter((file) => file.endsWith(".c") && !file.startsWith("netcode_"))
    .sort()
    .map((file) => `src/${layer}/${file}`);
}

function compileClient() {
  const flags = [
    ["--target=wasm32-wasi", "-mexec-model=reactor", "-mbulk-memory"],
    ["-std=c11", "-Os", "-DNDEBUG", "-ffp-contract=off", "-Wall", "-Wextra"],
    // xxhash.h is among the machine's own headers, which must not hide those of wasi-libc.
    ["-Iinclude", "-Isrc", "-idirafter", "/usr/include"],
    // With the stack first in memory, an overflow traps instead of overwriting data.
    ["-Wl,--stack-first,-z,stack-size=262144,--strip-all"],
    exported.map((name) => `-Wl,--export=${name}`),
  ].flat();
  const sources = [
    "web/glue.c",
    "web/glue_animation.c",
    ...wholeLayers.flatMap(sourcesOf),
    ...sharedWithWorld.map((name) => `src/world/${name}.c`),
  ];
  const clang = spawnSync("clang", [...flags, ...sources, "-o", join(out, "tellus.wasm")], {
    cwd: root,
    stdio: "inherit",
  });
  if (clang.status !== 0) {
    console.error(`cannot compile the web client: ${clang.error?.message ?? "clang failed"}`);
    process.exit(1);
  }
}

function bundle(entry, name) {
  return build({
    absWorkingDir: root,
    entryPoints: [entry],
    outfile: join(out, name),
    bundle: true,
    format: "esm",
    target: "es2022",
    minify: true,
    logLevel: "warning",
  });
}

mkdirSync(out, { recursive: true });
compileClient();
await bundle("web/src/index.ts", "tellus.js");
await bundle("node_modules/pixi.js/dist/pixi.min.mjs", "pixi.js");
await bundle("web/replay/bar.ts", "replay/bar.js");
for (const file of ["replay/index.html", "replay/bar.css"]) {
  copyFileSync(join(root, "web", file), join(out, file));
}
