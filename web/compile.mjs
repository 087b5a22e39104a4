// Compiles the C client to WebAssembly, without and with the Lua VM. Ninja does the work, so that
// the two modules share their objects and a second build is quick.
import { spawnSync } from "node:child_process";
import { mkdirSync, readdirSync, writeFileSync } from "node:fs";
import { basename, join, resolve } from "node:path";

const COMPILE = [
  "clang --target=wasm32-wasi -mbulk-memory -msign-ext -mnontrapping-fptoint",
  "-std=c11 -Oz -DNDEBUG -ffp-contract=off",
  // xxhash.h is among the machine's own headers, which must not hide those of wasi-libc.
  "-I$root/include -I$root/src -I$root/web/port -isystem $lua -idirafter /usr/include",
].join(" ");

// Besides those that the glue marks.
const EXPORTED = [
  ["malloc", "free"],
  ["persist", "fill_defaults", "merge", "progress", "parse", "print"].map(
    (verb) => `tl_step_${verb}`,
  ),
  ["blank", "release", "clear", "set_limit", "add", "replace", "animate", "step", "print"].map(
    (verb) => `tl_animation_${verb}`,
  ),
].flat();

// Given an -O, clang would also run whatever wasm-opt it finds.
const LINK = [
  "clang --target=wasm32-wasi -mexec-model=reactor -flto",
  // With the stack first in memory, an overflow traps instead of overwriting data.
  "-Wl,--stack-first,--strip-all,--compress-relocations",
  "-Wl,-mllvm,-enable-merge-functions",
  ...EXPORTED.map((name) => `-Wl,--export=${name}`),
].join(" ");

const LUA_FILES = [
  "lapi lcode lctype ldebug ldo ldump lfunc lgc llex lmem lobject lopcodes lparser lstate lstring",
  "ltable ltm lundump lvm lzio lauxlib lbaselib lmathlib lstrlib ltablib lutf8lib",
].flatMap((line) => line.split(" "));

// The linker drops whatever else of a layer is not reached.
const NEVER_REACHED = /^(netcode_|netsim|items|bot|maps)/;

// Every moving entity goes through these on every tick, so they are built for speed.
const HOT = ["src/wire/ordinary.c", "src/client/roster.c"];

const escaped = (path) => path.replace(/[$ :]/g, "$$$&");
const quoted = (path) => `'${path.replaceAll("'", "'\\''").replaceAll("$", "$$$$")}'`;

function describeBuild(root, lua, out) {
  const lines = [
    `root = ${quoted(root)}`,
    `lua = ${quoted(lua)}`,
    "rule compile",
    `  command = ${COMPILE} $flags -MD -MF $out.d -c $in -o $out`,
    "  depfile = $out.d",
    "  deps = gcc",
    "rule link",
    `  command = ${LINK} $in $flags -o $out`,
  ];
  const compile = (group, source, flags = "-flto -Wall -Wextra") => {
    const object = `${group}/${basename(source, ".c")}.o`;
    lines.push(
      `build ${object}: compile ${escaped(resolve(root, source))}`,
      `  flags = ${flags}${HOT.includes(source) ? " -O2" : ""}`,
    );
    return object;
  };
  const layer = (name) =>
    readdirSync(join(root, "src", name))
      .filter((file) => file.endsWith(".c") && !NEVER_REACHED.test(file))
      .sort()
      .map((file) => compile(name, `src/${name}/${file}`));
  const link = (name, objects, flags) =>
    lines.push(
      `build ${escaped(join(out, name))}: link ${objects.join(" ")}`,
      `  flags = ${flags}`,
    );

  const client = [
    compile("web", "web/glue.c"),
    compile("web", "web/glue_animation.c"),
    compile("web", "web/port/libc.c", ""), // calls to these are made after LTO
    ...["base", "wire", "world", "link", "client"].flatMap(layer),
  ];
  const vm = [
    compile("web", "web/glue_lua.c"),
    ...["predict", "script", "shared"].flatMap(layer),
    ...LUA_FILES.map((name) =>
      compile("lua", join(lua, `${name}.c`), "-flto -w -include lua_port.h"),
    ),
  ];
  const format = compile("web", "web/port/format.c", "-Wall -Wextra");
  link("tellus.wasm", [...client, format], "-Wl,-z,stack-size=262144");
  // Lua nests 200 calls of C. And without long doubles, strtod rounds some numerals wrongly.
  link(
    "tellus-lua.wasm",
    [...client, ...vm],
    "-Wl,-z,stack-size=2097152 -lc-printscan-long-double",
  );
  return `${lines.join("\n")}\n`;
}

/** Makes tellus.wasm and tellus-lua.wasm in `out`, and keeps their objects beside that folder. */
export function compileModules(root, out) {
  const lua = resolve(root, process.env.TELLUS_LUA_SOURCE || "fetched/lua");
  const objects = `${out}.objects`;
  mkdirSync(objects, { recursive: true });
  writeFileSync(join(objects, "build.ninja"), describeBuild(root, lua, out));
  const ninja = spawnSync("ninja", ["-C", objects], { encoding: "utf8" });
  if (ninja.status !== 0 || ninja.stdout.includes("warning:")) {
    console.error(
      ninja.error?.message ?? ninja.stdout.replace(/^\[\d+\/\d+\] .*\n/gm, "") + ninja.stderr,
    );
  }
  if (ninja.status !== 0) {
    console.error("cannot compile the web client");
    process.exit(1);
  }
}
