// examples/meadow under Xvfb, played with the X server's own mouse against the real server.
import assert from "node:assert/strict";
import { execFileSync } from "node:child_process";
import fs from "node:fs";
import path from "node:path";
import { test } from "node:test";
import { makeFolder, makeMeadow, program, serve, start } from "../cli/program.mjs";

// As in examples/meadow/draw.h.
const [WIDTH, HEIGHT, METRE, TREE_MIDDLE] = [960, 640, 32, 1.2];

// Tells of a hero who stands still, and of the nearest tree.
const WITNESS = `
  tellus.on("tick", function()
    local hero = tellus.all("hero")[1]
    if hero and hero.progress == 1 and tellus.tick() % 10 == 0 then
      local tree = tellus.nearest(hero, 20, { kind = "tree" })[1]
      print("witness", hero.x, hero.y, tree.x, tree.y, hero.bag.wood or 0)
    end
  end)`;

test("the SDL example walks, chops, and shows when it is cut off", async (t) => {
  const server = await serve(t, makeMeadow(WITNESS));
  const screens = makeFolder({});
  const xvfb = start(
    ["-displayfd", "1", "-screen", "0", `${WIDTH}x${HEIGHT}x24`, "-fbdir", screens],
    {
      command: "Xvfb",
    },
  );
  t.after(() => xvfb.child.kill());
  const [, display] = await xvfb.until(() => xvfb.stdout.match(/(\d+)\n/));
  const env = {
    ...process.env,
    DISPLAY: `:${display}`,
    XDG_DATA_HOME: makeFolder({}),
    SDL_VIDEODRIVER: "x11",
    SDL_RENDER_DRIVER: "software",
    SDL_FRAMEBUFFER_ACCELERATION: "0",
    SDL_MOUSE_FOCUS_CLICKTHROUGH: "1",
    ASAN_OPTIONS: "detect_leaks=0", // Xlib and D-Bus keep memory to the end
  };
  const example = start([server.url, "Ann"], {
    command: path.join(path.dirname(program), "native", "meadow"),
    env,
  });
  t.after(() => example.child.kill());

  /** Waits for `count` more sightings that pass, and gives the last. */
  async function witness(passes, count = 1) {
    const from = server.stderr.length;
    const limit = Date.now() + 60_000;
    return server.until(() => {
      assert.ok(Date.now() < limit, `never seen: ${passes}\n${example.stderr}`);
      return [...server.stderr.slice(from).matchAll(/witness(.*)\n/g)]
        .map(([, line]) => line.match(/-?[\d.]+/g).map(Number))
        .map(([x, y, treeX, treeY, wood]) => ({ x, y, treeX, treeY, wood }))
        .filter(passes)[count - 1];
    });
  }
  function click(hero, x, y) {
    const pixel = [WIDTH / 2 + (x - hero.x) * METRE, HEIGHT / 2 + (y - hero.y) * METRE];
    execFileSync("xdotool", ["mousemove", ...pixel.map((n) => n.toFixed()), "click", "1"], { env });
  }
  /** Waits for the label of the connection's state to have a colour. */
  async function lamp(color) {
    const read = () => {
      const screen = fs.readFileSync(path.join(screens, "Xvfb_screen0"));
      return screen.readUIntLE(screen.length - 4 * (WIDTH * (HEIGHT - 14) - 14), 3);
    };
    for (let tries = 0; read() !== color && tries < 300; tries++) {
      await new Promise((resolve) => setTimeout(resolve, 100));
    }
    assert.equal(read(), color);
  }

  await lamp(0x2f6b3a);
  click(await witness(() => true, 2), 0.5, 1);
  const hero = await witness(({ x, y }) => Math.hypot(x - 0.5, y - 1) < 0.1, 2);
  assert.equal(hero.wood, 0);
  click(hero, hero.treeX, hero.treeY - TREE_MIDDLE);
  await witness(({ wood }) => wood === 3);

  await server.stop();
  await lamp(0xb5482f);
  await example.stop();
  assert.match(example.stdout, /^connecting\nconnected\nwaiting: the connection was closed\n/);
  assert.match(example.stdout, /\npredicted 1 commands/); // the walk, and not the chop
});
