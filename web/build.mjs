// Builds all that is served at /tellus/ into $TELLUS_WEB_OUT, by default build/web.
import { copyFileSync, mkdirSync, readFileSync, writeFileSync } from "node:fs";
import { dirname, join, resolve } from "node:path";
import { fileURLToPath } from "node:url";
import { gzipSync } from "node:zlib";
import { build } from "esbuild";
import { compileModules } from "./compile.mjs";

const root = dirname(dirname(fileURLToPath(import.meta.url)));
const out = resolve(root, process.env.TELLUS_WEB_OUT || "build/web");

function bundle(entry, name) {
  return build({
    absWorkingDir: root,
    entryPoints: [entry],
    outfile: join(out, name),
    bundle: true,
    format: "esm",
    target: "es2022",
    minify: true,
    external: ["./map.js"], // which a page fetches only once it is sent a map
    logLevel: "warning",
  });
}

mkdirSync(out, { recursive: true });
compileModules(root, out);
await bundle("web/src/index.ts", "tellus.js");
await bundle("web/src/map.ts", "map.js");
await bundle("node_modules/pixi.js/dist/pixi.min.mjs", "pixi.js");
await bundle("web/replay/bar.ts", "replay/bar.js");
await bundle("web/dashboard/main.ts", "dashboard/dashboard.js");
await bundle("web/dashboard/dashboard.css", "dashboard/dashboard.css");
for (const file of [
  "replay/index.html",
  "replay/bar.css",
  "dashboard/index.html",
  "dashboard/icon.svg",
]) {
  copyFileSync(join(root, "web", file), join(out, file));
}
for (const file of ["tellus.js", "map.js", "tellus.wasm", "tellus-lua.wasm", "pixi.js"]) {
  writeFileSync(join(out, `${file}.gz`), gzipSync(readFileSync(join(out, file)), { level: 9 }));
}
