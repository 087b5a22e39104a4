// What a crowd costs the web client, in headless Chromium and fed live by `tellus serve`.
//
//   node bench/client.mjs [FRAMES]
//
// It prints one JSON object, and fails if the replica is wrong. $TELLUS names the program.
//
//   live_frame_ms            median time of all that the client does when a frame's message arrives,
//                            with a handler that is told of each of the 1,000 changes
//   frame_ms                 the same when they are given again back to back, so caches are warm
//   read_ms                  median time to read every position for drawing, with `client.poses`
//   garbage_bytes            what that allocates each time, by V8's sampling heap profiler
//   visiting_garbage_bytes   the same through its `forEach`
//   copying_garbage_bytes    and for a page that copies each pose, to show that garbage is seen
import { fileURLToPath } from "node:url";
import { serve } from "../tests/cli/program.mjs";
import { launch, open } from "../tests/web/browser.mjs";
import { CASES, Wander } from "./workload.mjs";

const WARM_UP_FRAMES = 40;
const REPLAYS = 5;
const READS = 100;
const GARBAGE_ROUNDS = 4;

// A page that is isolated has a clock of 5 microseconds, rather than of 100.
const ISOLATING = {
  "Cross-Origin-Opener-Policy": "same-origin",
  "Cross-Origin-Embedder-Policy": "require-corp",
};

const median = (numbers) => numbers.toSorted((a, b) => a - b)[numbers.length >> 1];
const medianMs = (timings) => Number(median(timings.map(({ ms }) => ms)).toFixed(3));
const counted = (messages) => messages.filter(({ changes }) => changes > 0).slice(WARM_UP_FRAMES);

// ---- In the page

/** Joins, has the crowd walk, and notes each message: its bytes, its time, and what it changed. */
async function watch(steps) {
  const messages = [];
  let changes = 0;
  window.timed = (listener, event) => {
    changes = 0;
    const began = performance.now();
    listener(event);
    return { ms: performance.now() - began, bytes: event.data.byteLength, changes };
  };
  window.join = async () => {
    const { connect } = await import("/tellus/tellus.js");
    const client = await connect();
    client.on("change", () => changes++);
    client.send("walk", { steps });
    return client;
  };
  window.recording = [];
  window.WebSocket = class extends WebSocket {
    addEventListener(type, listener, options) {
      const note = (event) => {
        recording.push(event.data);
        messages.push(timed(listener, event));
      };
      super.addEventListener(type, type === "message" ? note : listener, options);
    }
  };
  window.client = await join();
  await new Promise((resolve, reject) => {
    client.on("event", resolve);
    client.on("close", reject);
  });

  // Only a frame that leaves nothing due has a digest.
  for (const checked = client.stats.digestsChecked; client.stats.digestsChecked === checked; ) {
    if (client.state !== "connected") throw new Error("the connection was lost");
    await new Promise((resolve) => setTimeout(resolve, 20));
  }
  return messages;
}

/** Gives a new client the same messages, one straight after another. */
async function replay() {
  const messages = [];
  const dialled = new Promise((resolve) => {
    window.WebSocket = class {
      static OPEN = 1;
      readyState = 1;
      send() {}
      close() {}
      addEventListener(type, listener) {
        if (type === "message") resolve(listener);
      }
    };
  });
  const joining = join();
  const listener = await dialled;
  const [admission, welcome, ...rest] = recording;
  for (const data of [admission, welcome]) listener({ data });
  const twin = await joining;
  await new Promise((resolve) => setTimeout(resolve, 20)); // for it to begin telling its handlers
  for (const data of rest) messages.push(timed(listener, { data }));
  const { mismatches, digestsChecked } = twin.stats;
  twin.close();
  if (mismatches > 0 || digestsChecked === 0) throw new Error("the replay went wrong");
  return messages;
}

/** Each reader adds up what it reads, as a renderer would use it. */
function addReaders() {
  const sum = new Float64Array(1);
  window.readers = {
    poses(now) {
      const { entities, x, y, facing } = client.poses(now);
      for (let i = 0; i < entities.length; i++) sum[0] += x[i] + y[i] + facing[i];
    },
    visiting(now) {
      client.poses(now).forEach((_, { x, y, facing }) => {
        sum[0] += x + y + facing;
      });
    },
    copying(now) {
      window.copies = [...client.entities.values()].map((entity) => ({ ...entity.pose(now) }));
    },
  };

  // A moment between two ticks, which the crowd was still walking through.
  const { tickRate } = client.settings;
  const moment = performance.now() - (1000 * (client.drawTick() - client.tick + 1.5)) / tickRate;
  window.read = (reader, times) =>
    Array.from({ length: times }, () => {
      const began = performance.now();
      readers[reader](moment);
      return { ms: performance.now() - began };
    });
}

function describeReplica() {
  const { entities, x, y, facing } = client.poses(Number.MAX_SAFE_INTEGER);
  return entities.map(({ fields }, i) =>
    [x[i] * 100, y[i] * 100, (facing[i] * 256) / 360, fields.hp, fields.breed].map(Math.round),
  );
}

// ---- Outside it

function countMismatches(replica, steps) {
  const crowd = new Wander(CASES.crowd);
  for (let step = 0; step < steps; step++) crowd.step();
  const { x, y, facing, hp, kind } = crowd;
  const held = new Set(replica.map(String));
  const missing = x.filter((_, i) => !held.has(String([x[i], y[i], facing[i], hp[i], kind[i]])));
  return missing.length + Math.abs(replica.length - x.length);
}

async function measureGarbage(page, reader) {
  const read = () => page.evaluate(([...args]) => void read(...args), [reader, READS]);
  const total = (node) => node.children.reduce((sum, child) => sum + total(child), node.selfSize);
  const devtools = await page.context().newCDPSession(page);

  // Code that is yet to be optimised boxes its numbers, so the least of several rounds counts.
  let least = Infinity;
  for (let round = 0; round < GARBAGE_ROUNDS; round++) {
    await devtools.send("HeapProfiler.startSampling", {
      samplingInterval: 1024,
      includeObjectsCollectedByMinorGC: true,
      includeObjectsCollectedByMajorGC: true,
    });
    await read();
    const { profile } = await devtools.send("HeapProfiler.stopSampling");
    least = Math.min(least, total(profile.head) / READS);
  }
  return Math.round(least);
}

async function openIsolated(browser, url) {
  // A page that is handed over like this does not count as local, as its server does.
  const page = await open(browser, "about:blank", { permissions: ["local-network-access"] });
  await page.route(url, async (route) => {
    const response = await route.fetch();
    await route.fulfill({ response, headers: { ...response.headers(), ...ISOLATING } });
  });
  await page.goto(url);
  return page;
}

async function measure(owner, frameCount) {
  const server = await serve(owner, fileURLToPath(new URL("crowd", import.meta.url)));
  const browser = await launch(owner);
  const page = await openIsolated(browser, new URL(server.url).href);
  const steps = WARM_UP_FRAMES + frameCount;
  const messages = await page.evaluate(watch, steps);
  const replica = await page.evaluate(describeReplica);
  const stats = await page.evaluate(() => client.stats);
  await page.evaluate(addReaders);
  const frames = counted(messages);
  const reads = await page.evaluate((times) => read("poses", times), READS);
  const replayed = [];
  for (let i = 0; i < REPLAYS; i++) replayed.push(...counted(await page.evaluate(replay)));
  const garbage = await measureGarbage(page, "poses");
  const visitingGarbage = await measureGarbage(page, "visiting");
  const copyingGarbage = await measureGarbage(page, "copying");
  return {
    engine: `Chromium ${browser.version()}`,
    entities: replica.length,
    frames: frames.length,
    frame_bytes: median(frames.map(({ bytes }) => bytes)),
    frame_ms: medianMs(replayed),
    live_frame_ms: medianMs(frames),
    read_ms: medianMs(reads),
    garbage_bytes: garbage,
    visiting_garbage_bytes: visitingGarbage,
    copying_garbage_bytes: copyingGarbage,
    digests_checked: stats.digestsChecked,
    mismatches: stats.mismatches + countMismatches(replica, steps) + page.errors.length,
  };
}

const frameCount = Number(process.argv[2] ?? 160);
if (!Number.isInteger(frameCount) || frameCount < 1 || frameCount > 10_000) {
  console.error("usage: node bench/client.mjs [FRAMES], with 1 to 10,000 frames");
  process.exit(2);
}
const endings = [];
try {
  const figures = await measure({ after: (end) => endings.unshift(end) }, frameCount);
  console.log(JSON.stringify(figures));
  process.exitCode = figures.mismatches === 0 ? 0 : 1;
} finally {
  for (const end of endings) await end();
}
