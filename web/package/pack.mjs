// Makes the npm tarball, from the WebAssembly that web/build.mjs left in WEB.
//
//   node web/package/pack.mjs WEB OUT
import { execFileSync } from "node:child_process";
import fs from "node:fs";
import { basename, join, resolve } from "node:path";
import { fileURLToPath } from "node:url";
import { build } from "esbuild";

const here = fileURLToPath(new URL(".", import.meta.url));
const root = resolve(here, "../..");
const [web, out] = process.argv.slice(2).map((folder) => resolve(folder));
const stage = join(out, "npm");

/**
 * @param {string} name of the file to make
 * @param {string} binaries the file that stands for web/src/binaries.ts
 * @param {import("esbuild").BuildOptions} more
 */
function bundle(name, binaries, more = {}) {
  /** @param {import("esbuild").PluginBuild} plugin */
  const setup = (plugin) =>
    plugin.onResolve({ filter: /^\.\/binaries\.ts$/ }, () => ({ path: join(here, binaries) }));
  return build({
    absWorkingDir: root,
    entryPoints: ["web/src/index.ts"],
    outfile: join(stage, name),
    bundle: true,
    format: "esm",
    target: "es2022",
    logLevel: "warning",
    plugins: [{ name: "binaries", setup }],
    ...more,
  });
}

function declareTypes() {
  const types = join(stage, "types");
  const project = join(out, "tsconfig.json");
  const compilerOptions = { noEmit: false, declaration: true, emitDeclarationOnly: true };
  writeJson(project, {
    extends: join(root, "tsconfig.json"),
    compilerOptions: { ...compilerOptions, outDir: types },
    include: [join(root, "web/src/index.ts")],
  });
  execFileSync(join(root, "node_modules/.bin/tsc"), ["-p", project], { stdio: "inherit" });
  fs.rmSync(project);
  // The sources name each other as .ts, and declarations are known by the name of their script.
  for (const file of fs.readdirSync(types).map((name) => join(types, name))) {
    fs.writeFileSync(file, fs.readFileSync(file, "utf8").replace(/("\.\/\w+)\.ts"/g, '$1.js"'));
  }
}

function describePackage() {
  const { name, version, description, license, engines } = JSON.parse(
    fs.readFileSync(join(root, "package.json"), "utf8"),
  );
  const types = "./types/index.d.ts";
  writeJson(join(stage, "package.json"), {
    ...{ name, version, description, license, engines, type: "module", types },
    exports: {
      ".": { types, node: "./node.js", development: "./development.js", default: "./tellus.js" },
      "./package.json": "./package.json",
    },
    sideEffects: false,
    dependencies: { ws: "^8.18.0" },
  });
}

/**
 * @param {string} file
 * @param {object} value
 */
function writeJson(file, value) {
  fs.writeFileSync(file, `${JSON.stringify(value, null, 2)}\n`);
}

fs.rmSync(stage, { recursive: true, force: true });
fs.mkdirSync(stage, { recursive: true });
await bundle("tellus.js", "../src/binaries.ts");
await bundle("development.js", "binaries-inline.js", {
  alias: { built: web },
  loader: { ".wasm": "binary" },
});
await bundle("node.js", "binaries-node.js", {
  platform: "node",
  external: ["ws"],
  inject: [join(here, "globals-node.js")],
});
declareTypes();
describePackage();
const binaries = ["tellus.wasm", "tellus-lua.wasm"].map((name) => join(web, name));
for (const file of [...binaries, join(root, "LICENSE"), join(here, "README.md")]) {
  fs.copyFileSync(file, join(stage, basename(file)));
  fs.chmodSync(join(stage, basename(file)), 0o644);
}
const notices = execFileSync("sh", [join(root, "packaging/notices.sh"), "npm"]);
fs.writeFileSync(join(stage, "NOTICES"), notices);
const made = execFileSync("npm", ["pack", "--silent", "--pack-destination", out], { cwd: stage });
fs.rmSync(stage, { recursive: true });
console.log(`Made ${join(process.argv[3], String(made).trim())}`);
