// Steps, queues and playheads as a page makes them, with no connection. Each case runs in the page.
import assert from "node:assert/strict";
import { test } from "node:test";
import { serve } from "../cli/program.mjs";
import { launch, open } from "./browser.mjs";

const DEFAULTS = 'bp="" facing=0 plane=main xyz=0,0,0';

const cases = {
  async "notation becomes plain pairs, and prints back"(run) {
    const seen = await run(({ parse }) => {
      const step = parse(`xyz=8,0,2.5 action:'chop' open=true say:"héllo 🌳" __proto__:-1.0006`);
      const types = ["action", "say", "xyz", "absent"].map((key) => step.typeOf(key));
      const again = parse(String(step)).equals(step);
      return [JSON.stringify(step), String(step), types, again, Object.isFrozen(step.pairs.xyz)];
    });
    assert.deepEqual(seen, [
      '{"pairs":{"__proto__":-1.001,"action":"chop","open":true,"say":"héllo 🌳","xyz":[8,0,2.5]},"persistent":["open","xyz"]}',
      `__proto__:-1.001 action:'chop' open=true say:"héllo 🌳" xyz=8,0,2.5`,
      ["token", "string", "vector", undefined],
      true,
      true,
    ]);
  },

  async "each edit gives a new step, and leaves the old"(run) {
    const seen = await run(({ auto }) => {
      const first = animation.step({
        action: { token: "hop" },
        xyz: [3, 4],
        hat: "red",
        facing: auto,
      });
      const kept = first.persist("hat", "wet").set({ hat: "blue", facing: null });
      const decoded = animation.decode(kept.encode(), "persistent");
      const filled = decoded.withDefaults(animation.parse("plane=cellar bp=3"));
      const steps = [first, kept, decoded, kept.only("transient"), filled];
      return [...steps.map(String), first.pairs.facing === auto, first.equals(kept)];
    });
    assert.deepEqual(seen, [
      "action:'hop' facing=auto hat:red xyz=3,4,0",
      "action:'hop' hat=blue wet=false xyz=3,4,0",
      "hat=blue wet=false xyz=3,4,0",
      "action:'hop'",
      'bp="" facing=0 hat=blue plane=cellar wet=false xyz=3,4,0',
      true,
      false,
    ]);
  },

  async "a merge carries persistent pairs, and works out the facing"(run) {
    const merged = await run(({ parse }) =>
      String(
        parse("xyz=1,1,0 open=true action:wave").merge(parse("xyz=1,5,0 facing=auto open:false")),
      ),
    );
    assert.equal(merged, "facing=90 open=false xyz=1,5,0");
  },

  async "a queue drops its oldest, and its hashes follow its history"(run) {
    const seen = await run(({ blank, parse }) => {
      const [a, b, c] = ["a", "b", "c"].map((name) => parse(`action:${name}`).withDefaults());
      const long = blank.add(a).add(b).add(c);
      const short = blank.withLimit(2).add(a).add(b).add(c);
      const restored = animation.deserialise(long.serialise());
      return {
        blank: String(blank),
        hash: blank.hashes[0].toString(16),
        actions: short.steps.map(({ pairs }) => pairs.action),
        sameHash: [short, blank.add(b).add(a).add(c)].map((q) => q.hashes[0] === long.hashes[0]),
        equal: [restored, short, long.replace(a), long.replace(a).replace(c)].flatMap((q) => [
          q.equals(long),
          q.equalsFast(long),
        ]),
        cleared: [long.clear().equals(blank), short.clear(a).limit, short.clear(a).steps.length],
      };
    });
    assert.deepEqual(seen, {
      blank: `limit 10, count 1\n817eaa222568adcf ${DEFAULTS}\n`,
      hash: "817eaa222568adcf",
      actions: ["c", "b"],
      sameHash: [true, false],
      equal: [true, true, false, false, false, false, true, true],
      cleared: [true, 2, 1],
    });
  },

  async "a step that interrupts a walk starts from the point reached"(run) {
    const seen = await run(({ blank, parse }) => {
      const walking = blank.animate(parse("xyz=8,0,0 duration:4"));
      const turned = walking.animate(parse("xyz=2,6,0 facing=auto duration:2"), 1);
      return [walking.newest.progress(1), turned.place(1), turned.place().y];
    });
    assert.deepEqual(seen, [0.25, { x: 2, y: 3, z: 0, facing: 90, plane: "main" }, 6]);
  },

  async "a diff patches one queue into another, and no third"(run) {
    const seen = await run(({ blank, parse }) => {
      const before = blank.animate(parse("action:wave"));
      const after = before.replace(parse("action:bow").withDefaults());
      const diff = before.diff(after);
      const lines = [];
      const patched = before.patch(diff, (line) => lines.push(line.split(" ")[0]));
      const wrong = slip(() => blank.clear(parse("xyz=1,2,3").withDefaults()).patch(diff));
      return { same: patched.equals(after), lines, empty: after.diff(patched).length, wrong };
    });
    assert.match(seen.wrong, /diff/);
    assert.deepEqual(seen, { ...seen, same: true, lines: ["undo", "add"], empty: 0 });
  },

  async "a playhead plays each step once, rewinds and snaps"(run) {
    const seen = await run(({ blank, parse }) => {
      const playhead = animation.playhead();
      const act = (queue, ...names) =>
        names.reduce((q, name) => q.animate(parse(`action:${name}`)), queue);
      const queues = [
        act(blank, "a"),
        act(blank, "a", "b", "c"),
        act(blank, "a", "b", "c"),
        act(blank, "a", "x", "y"),
        act(blank.clear(parse("xyz=9,9,9").withDefaults()), "z"),
      ];
      return queues.map((queue) => {
        const cues = [];
        for (let cue = playhead.next(queue); cue !== null; cue = playhead.next(queue)) {
          cues.push(`${cue.type} ${cue.step.pairs.action}`);
        }
        return cues.join(", ");
      });
    });
    assert.deepEqual(seen, ["snap a", "play b, play c", "", "rewind a, play x, play y", "snap z"]);
  },

  async "bad input is named"(run) {
    const slips = [
      [() => animation.parse("xyz"), /"xyz" has no value/],
      [() => animation.parse(3), /notation must be a string \(got number\)/],
      [() => animation.step({ "no key": 1 }), /the key "no key"/],
      [() => animation.step({ size: Number.NaN }), /size must lie within/],
      [() => animation.step({ size: undefined }), /size must be a boolean.*got undefined/],
      [() => animation.step({ xyz: [1, "2", 3] }), /xyz must be a boolean.*got array/],
      [() => animation.step({ say: "a\0b" }), /say has a zero character/],
      [() => animation.step({ say: "x".repeat(1e6) }), /say does not fit/],
      [() => animation.step({ act: { token: "two words" } }), /the token "two words"/],
      [() => animation.step().only("some"), /not "some"/],
      [() => animation.step().progress(), /elapsed must be a number/],
      [() => animation.parse("a=1").merge(animation.parse("a=b")), /a must be a number/],
      [() => animation.decode(), /encoding must be a Uint8Array/],
      [() => animation.decode(Uint8Array.of(1)), /damaged or cut short/],
      [() => animation.deserialise(animation.blank.serialise().slice(0, 9)), /cut short/],
      [() => animation.blank.add(animation.step()), /the step has no bp/],
      [() => animation.blank.add({ action: "hop" }), /a step must be made by/],
      [() => animation.blank.withLimit(256), /1 to 255 steps, not 256/],
      [() => animation.blank.withLimit(2 ** 32 + 1), /limit must be an integer/],
      [() => animation.playhead().next(null), /a queue must be made/],
    ];
    for (const [mistake, pattern] of slips) {
      assert.match(await run(`() => slip(${mistake})`), pattern);
    }
  },

  async "nothing stays in the module's memory, whether a call works or fails"(run) {
    const sizes = await run(({ blank, parse }) => {
      const step = parse(`say:${"x".repeat(900)}`);
      const playhead = animation.playhead();
      const sizes = [];
      let queue = blank;
      for (let round = 1; round <= 2000; round++) {
        queue = queue.patch(queue.diff(queue.animate(step)));
        playhead.next(queue);
        slip(() => queue.add(step));
        if (round === 100 || round === 2000) sizes.push(memories[0].buffer.byteLength);
      }
      return sizes;
    });
    assert.equal(sizes[1], sizes[0]);
  },
};

async function prepare() {
  const { instantiate } = WebAssembly;
  window.memories = [];
  WebAssembly.instantiate = async (...args) => {
    const instance = await instantiate(...args);
    memories.push(instance.exports.memory);
    return instance;
  };
  window.animation = await (await import("/tellus/tellus.js")).loadAnimation();
  window.slip = (call) => {
    try {
      call();
      return "no failure";
    } catch (error) {
      return error.message;
    }
  };
}

test("the step editor", async (t) => {
  const page = await open(await launch(t), (await serve(t)).url);
  await page.evaluate(prepare);
  for (const [name, check] of Object.entries(cases)) {
    await t.test(name, () => check((code) => page.evaluate(`(${code})(animation)`)));
  }
  assert.deepEqual(page.errors, []);
});
