// C and C++ programs, built against the install and through FetchContent.
import assert from "node:assert/strict";
import fs from "node:fs";
import path from "node:path";
import { test } from "node:test";
import { serve } from "../cli/program.mjs";
import { checkout, game, installed, newFolder, prefix, sh, version } from "./installed.mjs";

const LIBRARIES = ["tellus", "tellus-client", "tellus-client-lua"];
const ABI = version.replace(/\.\d+$/, "");
const lib = path.join(prefix, "lib");

// What each of the examples says when all is well.
const EXAMPLES = {
  dash: /87 coins.*Corrections: 0/s,
  embed: /lies a gem of 87 carats/,
  sorter: /has 7\d iron and 0 coal/,
};

function newProject() {
  const folder = newFolder();
  fs.cpSync(path.join(checkout, "tests/package/native"), folder, { recursive: true });
  fs.cpSync(path.join(prefix, "share/doc/tellus/examples"), folder, { recursive: true });
  return folder;
}

const loads = (file) => sh("objdump", ["-p", file]).match(/(?<=NEEDED +)libtellus\S+/g) ?? [];

function assertJoins(file, library, server, options) {
  const predicts = !library.endsWith("client");
  assert.equal(sh(file, [server.url], options), predicts ? "hero, predicted\n" : "hero\n", file);
}

async function buildAndRun(t, settings, options = {}) {
  const source = newProject();
  const build = path.join(source, "build");
  sh("cmake", ["-S", source, "-B", build, "-G", "Ninja", ...settings], options);
  sh("cmake", ["--build", build], options);

  const server = await serve(t, game("meadow"), [], installed);
  for (const linkage of ["", "_static"]) {
    assert.match(sh(path.join(build, `dash${linkage}`), []), EXAMPLES.dash);
    for (const [i, name] of ["tellus", "client", "client_lua"].entries()) {
      const file = path.join(build, `join_${name}${linkage}`);
      assert.deepEqual(loads(file), linkage ? [] : [`lib${LIBRARIES[i]}.so.${ABI}`]);
      assertJoins(file, name, server);
    }
  }
  return build;
}

test("the libraries, static ones too, export only names that begin with tl_", () => {
  for (const name of LIBRARIES) {
    for (const [table, file] of [
      ["--dynamic", `lib${name}.so`],
      ["--extern-only", `lib${name}.a`],
    ]) {
      const names = sh("nm", [table, "--defined-only", "--just-symbols", path.join(lib, file)]);
      assert.match(names, /^tl_native_update$/m);
      assert.deepEqual(names.match(/^(?!tl_).+/gm), null, file);
    }
  }
});

for (const linkage of ["shared", "static"]) {
  test(`pkg-config links C and C++ with the ${linkage} libraries`, async (t) => {
    const cwd = newProject();
    const env = { ...process.env, PKG_CONFIG_PATH: path.join(lib, "pkgconfig") };
    const running = { env: linkage === "shared" ? { LD_LIBRARY_PATH: lib } : {} };
    const program = path.join(cwd, "a.out");
    const link = (command, library) => {
      const flags =
        linkage === "shared"
          ? `$(pkg-config --cflags --libs ${library})`
          : `-static $(pkg-config --static --cflags --libs ${library})`;
      sh("sh", ["-c", `${command} -Wall -Wextra -Werror ${flags} -lm`], { cwd, env });
      assert.deepEqual(loads(program), linkage === "shared" ? [`lib${library}.so.${ABI}`] : []);
    };

    for (const [name, says] of Object.entries(EXAMPLES)) {
      link(`cc ${name}.c`, "tellus");
      assert.match(sh(program, [], running), says);
    }
    const server = await serve(t, game("meadow"), [], installed);
    for (const library of LIBRARIES) {
      assert.equal(sh("pkg-config", ["--modversion", library], { env }), `${version}\n`);
      link(`c++ join.cpp ${library.endsWith("client") ? "" : "-DWITH_LUA"}`, library);
      assertJoins(program, library, server, running);
    }
  });
}

test("find_package links C and C++ with each library", async (t) => {
  await buildAndRun(t, [`-DCMAKE_PREFIX_PATH=${prefix}`, `-DVERSION=${version}`]);
});

/** A repository of the checkout as it is now, with what is not committed yet. */
function newRepository() {
  const folder = newFolder();
  const listed = sh("git", ["ls-files", "-z", "-co", "--exclude-standard"], { cwd: checkout });
  for (const file of listed.split("\0")) {
    if (file !== "" && fs.existsSync(path.join(checkout, file))) {
      fs.cpSync(path.join(checkout, file), path.join(folder, file));
    }
  }
  const env = { PATH: process.env.PATH };
  const git = (...args) =>
    sh("git", ["-c", "user.name=test", "-c", "user.email=", ...args], { cwd: folder, env });
  git("init", "--initial-branch=main");
  git("add", ".");
  git("commit", "-m", "Copy the checkout");
  return `file://${folder}`;
}

/** A folder for PATH with only what building C takes: no Node, and no pkg-config. */
function newToolbox() {
  const folder = newFolder();
  for (const tool of "cc c++ as ld ar ranlib cmake ninja git sh basename sed uname".split(" ")) {
    fs.symlinkSync(sh("sh", ["-c", `command -v ${tool}`]).trim(), path.join(folder, tool));
  }
  return folder;
}

test("FetchContent builds the libraries with no Node, and leaves the project alone", async (t) => {
  const env = { PATH: newToolbox() };
  const build = await buildAndRun(t, [`-DGIT_URL=${newRepository()}`], { env });

  const cache = fs.readFileSync(path.join(build, "CMakeCache.txt"), "utf8");
  assert.match(cache, /^CMAKE_BUILD_TYPE:STRING=$/m);
  const found = new Set(cache.match(/(?<=:FILEPATH=.*\/lib)[a-z]+/g));
  assert.deepEqual([...found].sort(), ["lua", "m", "sodium"]);
  const included = sh("ninja", ["-C", build, "-t", "deps"]);
  assert.match(included, /\/sodium\.h$/m);
  const unwanted = /\/(cmocka|curl|expat|jansson|libwebsockets|sqlite3|uv|zlib|zstd)\.h$/gm;
  assert.deepEqual(included.match(unwanted), null);
  assert.ok(!fs.existsSync(path.join(build, "compile_commands.json")));
  assert.match(sh("ctest", ["--test-dir", build, "-N"]), /Total Tests: 0/);

  const commands = sh("ninja", ["-C", build, "-t", "commands", "dash"]).split("\n");
  const own = commands.find((command) => command.endsWith("/dash.c"));
  assert.doesNotMatch(own, / -(W|O|f|march|std|D)/);

  const empty = newFolder();
  sh("cmake", ["--install", build, "--prefix", empty]);
  assert.deepEqual(fs.readdirSync(empty), []);
});
