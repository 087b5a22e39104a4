// `tellus bench` as a user runs it. Bytes are the same on every machine, so they are held here.
import assert from "node:assert/strict";
import { spawnSync } from "node:child_process";
import { existsSync, mkdtempSync, rmSync, writeFileSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { test } from "node:test";
import { fileURLToPath } from "node:url";
import { CASE_TARGETS, TRACE_TARGETS } from "../../bench/targets.mjs";
import { CASES, TICK_RATE, Wander } from "../../bench/workload.mjs";

const traces = fileURLToPath(new URL("../../../shared/traces", import.meta.url));
const folder = mkdtempSync(join(tmpdir(), "tellus-bench-"));
process.on("exit", () => rmSync(folder, { recursive: true }));

const bench = (...args) => spawnSync(process.env.TELLUS, ["bench", ...args], { encoding: "utf8" });

function figures(...args) {
  const { status, stdout, stderr } = bench(...args, "--json");
  assert.equal(status, 0, stderr);
  const result = JSON.parse(stdout);
  assert.equal(result.mismatches, 0);
  return result;
}

function assertWithin(actual, target) {
  assert.ok(actual > 0 && actual <= target, `${actual} against a target of ${target}`);
}

function save(name, text) {
  writeFileSync(join(folder, name), text);
  return join(folder, name);
}

// Walkers on circles, who come and go, and one who teleports.
function walk() {
  const rows = [];
  for (let tick = 0; tick < 120; tick++) {
    for (let id = 0; id < 12; id++) {
      const angle = tick / 30 + id;
      const jump = id === 5 && tick % 40 > 20 ? 900 : 0;
      const pose = [id * Math.cos(angle) - jump, id * Math.sin(angle), id / 4, angle * 57];
      if ((tick + id * 9) % 50 < 40) rows.push([tick, `w${id}`, ...pose.map((v) => v.toFixed(3))]);
    }
  }
  return rows;
}

const HEADER = ["tick", "id", "x", "y", "z", "facing"];
const csv = (rows) => [HEADER, ...rows].join("\n");

test("a small factory really produces, and its viewers pay little for each item", () => {
  const result = figures("factory", "--entities", "1500", "--ticks", "384");
  assert.deepEqual([result.structures, result.working], [1550, 1550]);
  assert.ok(result.items > 10 * result.structures);
  assert.ok(Math.abs(result.circuits_per_s - 50) < 2, `${result.circuits_per_s} circuits a second`);
  assert.ok(result.bytes_per_viewer_s <= 2 * result.visible_moving_items, JSON.stringify(result));
  assert.ok(result.belt_bytes_per_viewer_s < result.bytes_per_viewer_s);
  assert.ok(result.tick_ms > 0 && result.plain_tick_ms > 0 && result.digests_checked > 0);
});

for (const name of ["small", "large", "crowd"]) {
  test(`${name} has its checksum, and meets its byte target`, () => {
    const result = figures(name, "--ticks", "20");
    assert.equal(result.checksum, CASE_TARGETS[name].checksum);
    assertWithin(result.bits_per_update, CASE_TARGETS[name].bits);
    assert.ok(result.digests_checked > 0 && result.tick_ms > 0 && result.peak_rss_mb > 0);
  });
}

for (const [name, target] of Object.entries(TRACE_TARGETS)) {
  const path = join(traces, `${name}.csv`);
  test(`${name} meets its byte target`, { skip: !existsSync(path) && `no ${path}` }, () => {
    assertWithin(figures(path).bytes_per_tick, target);
  });
}

test("bits an update are over the movers that the viewers truly see", () => {
  const { movers, viewers, radius } = CASES.small;
  const world = new Wander(CASES.small);
  let updates = 0;
  for (let tick = -10; tick < 5; tick++) {
    world.step();
    for (let v = 0; tick >= 0 && v < viewers; v++) {
      for (let i = 0; i < movers; i++) {
        if ((world.x[i] - world.x[v]) ** 2 + (world.y[i] - world.y[v]) ** 2 <= radius ** 2)
          updates++;
      }
    }
  }
  const result = figures("small", "--ticks", "5");
  const bits = (result.bytes_per_viewer_s * 8 * viewers * 5) / TICK_RATE;
  assert.ok(Math.abs(bits / updates - result.bits_per_update) < 0.02);
});

test("the portable path sends the same bytes; a bad link and whole views send more", () => {
  const bytes = (...flags) => figures("small", "--ticks", "30", ...flags).bytes_per_viewer_s;
  const plain = bytes();
  assert.equal(bytes("--portable", "--threads", "1"), plain);
  assert.ok(bytes("--whole-view") > plain * 4);
  const delayed = bytes("--rtt", "100");
  assert.ok(delayed > plain);
  assert.ok(bytes("--rtt", "100", "--loss", "0.3") > delayed);
});

test("threads change no byte, and still entities out of view are never sent", () => {
  for (const name of ["small", "crowd"]) {
    const run = (...flags) => figures(name, "--ticks", "20", "--clients", "90", ...flags);
    const plain = run();
    assert.equal(run("--threads", "3").bytes_hash, plain.bytes_hash);
    assert.notEqual(run("--rtt", "100").bytes_hash, plain.bytes_hash);
    assert.equal(run("--still", "5000").bits_per_update, plain.bits_per_update);
    assert.equal(run("--still", "25000", "--mingled").bits_per_update, plain.bits_per_update);
    for (const flag of ["--owned", "--unalike"])
      assert.notEqual(run(flag).bytes_hash, plain.bytes_hash);
  }
});

test("a trace costs the same however it was saved", () => {
  const expected = figures(save("plain.csv", csv(walk())));
  assert.equal(expected.ticks, 120);
  const rows = [HEADER.map((title) => title.toUpperCase()), ...walk().reverse()];
  const lines = rows.map((row) => `${[...row].reverse().join(";").replaceAll(".", ",")};extra`);
  assert.deepEqual(
    figures(save("excel.csv", `\ufeffA walk\r\n\r\n${lines.join("\r\n")}`)),
    expected,
  );
});

test("a trace converges over a bad link, and --ticks cuts it short", () => {
  const path = save("lossy.csv", csv(walk()));
  assert.equal(figures(path, "--rtt", "200", "--loss", "0.2", "--ticks", "90").ticks, 90);
});

test("ticks without rows are skipped, with a note", () => {
  const rows = walk().map(([tick, ...rest]) => [(tick - 60) * 1e12, ...rest]);
  const path = save("sparse.csv", csv(rows));
  assert.deepEqual(figures(path), figures(save("dense.csv", csv(walk()))));
  assert.match(bench(path).stderr, /tick numbers jump in 119 places/);
});

test("a trace may fill the whole range, or sit at the origin", () => {
  const far = "tick,id,x,y,z\n0,a,1e7,1e7,-1e7\n0,b,-1e7,1e7,0\n1,a,-1e7,-1e7,1e7\n";
  assert.equal(figures(save("far.csv", far)).ticks, 2);
  assert.equal(figures(save("origin.csv", "tick,id,x,y\n5,a,0,0\n")).ticks, 1);
});

test("without --json the figures are labelled", () => {
  assert.match(bench("small", "--ticks", "1").stdout, /^checksum +3725366052$/m);
});

test("a mistake gives one line and its exit status", () => {
  const bad = save("bad.csv", "tick,id,x,y\n0,1,2,3\n1,1,two,3\n");
  for (const [args, expectedStatus, message] of [
    [[bad], 1, /bad\.csv: line 3: x is 'two'/],
    [[join(folder, "absent.csv")], 1, /absent\.csv: No such file/],
    [
      ["tiny"],
      2,
      /'tiny' is neither a file nor small, large, huge, crowd, sockets, scenes, factory, commands, saving or replay/,
    ],
    [["commands", "--rtt=50"], 2, /commands has no clients/],
    [["small", "--entities=5"], 2, /--entities is only for saving/],
    [["crowd", "--clients", "1001"], 2, /each client needs a mover, and crowd has 1000/],
    [["factory", "--clients", "5"], 2, /--clients is only for small/],
    [[], 2, /CASE/],
    [["small", "--ticks", "0"], 2, /--ticks/],
    [["small", "--loss", "5"], 2, /--loss/],
    [["small", "--threads", "65"], 2, /--threads/],
    [["factory", "--still", "5"], 2, /--still, .* are only for small/],
  ]) {
    const { status, stdout, stderr } = bench(...args);
    assert.deepEqual([status, stdout, stderr.split("\n").length], [expectedStatus, "", 2], stderr);
    assert.match(stderr, message);
  }
});

test("every command of the commands benchmark runs", () => {
  const { status, stdout, stderr } = bench("commands", "--ticks=2", "--json");
  assert.equal(status, 0, stderr);
  let checksum = 0;
  for (let amount = 1; amount <= 1000; amount++) {
    let [gold, wood] = [0, 0];
    for (let i = 0; i < 16; i++) [gold, wood] = [(gold + amount) % 9973, (wood + gold) % 9973];
    checksum += gold + wood;
  }
  const report = JSON.parse(stdout);
  assert.deepEqual([report.commands, report.checksum], [16000, checksum]);
  assert.ok(report.commands_per_s > 0 && report.plain_per_s > 0);
});

test("the saving benchmark snapshots a large world, and restarts it both ways", () => {
  const { status, stdout, stderr } = bench("saving", "--entities=40000", "--ticks=5", "--json");
  assert.deepEqual([status, stderr], [0, ""]);
  const report = JSON.parse(stdout);
  assert.deepEqual([report.entities, report.ticks], [40000, 5]);
  assert.ok(report.snapshot_mb > 0.1 && report.restart_s > 0 && report.restart_killed_s > 0);
});

test("the replay benchmark verifies all that it recorded", () => {
  const { status, stdout, stderr } = bench("replay", "--ticks=200", "--json");
  assert.equal(status, 0, stderr);
  const report = JSON.parse(stdout);
  assert.deepEqual([report.played_s, report.verified], [10, 11]);
  assert.ok(report.commands > 100);
});
