// A game with something for each panel of the dashboard, and an operator's requests to its server.
import assert from "node:assert/strict";

export const TOKEN = "an-operator's-own-token";

export const MILL = `
  tellus.game { name = "mill", tick_rate = 40, view_radius = 20 }
  tellus.kind("pawn", { mood = tellus.int(0, 1000), motto = tellus.string(200) })
  tellus.kind("wheel", { turns = tellus.int(0, 1000000), load = tellus.int(0, 9) })
  tellus.kind("rock", { ore = tellus.int(0, 99, { visible = "server" }) })

  tellus.on("start", function()
    tellus.data.wheel = tellus.spawn("wheel", { x = 5 })
    tellus.spawn("rock", { x = 100, y = 50, ore = 42 }).data.vein = { depth = 7 }
    tellus.every(0.1, "grind")
  end)
  tellus.on("tick", function()
    local wheel = tellus.data.wheel
    wheel.turns, wheel.load = tellus.tick(), 4 + tellus.tick() % 2
  end)
  tellus.event("creak", { pitch = tellus.int(0, 255) })
  tellus.timer("grind", function()
    tellus.emit("creak", { pitch = 7 }, { to = "all" })
    for i = 1, 20000 do local _ = i * i end
  end)
  tellus.on("join", function(player)
    player.avatar = tellus.spawn("pawn", { owner = player, motto = player.name })
    print("joined " .. player.name)
  end)
  tellus.on("leave", function(player) player.avatar:remove() end)
  tellus.command("feel", { mood = tellus.int(0, 1000) }, function(player, args)
    player.avatar.mood = args.mood
  end)
`;

export function operate(server, route, { token = TOKEN, ...options } = {}) {
  const headers = token === null ? {} : { Authorization: `Bearer ${token}` };
  return fetch(new URL(`/tellus/operator/${route}`, server.url), { headers, ...options });
}

export async function ask(server, route, options) {
  const response = await operate(server, route, options);
  const text = await response.text();
  assert.equal(response.status, 200, text);
  return JSON.parse(text);
}

/** Tries until `look` gives something, for a minute at most. */
export async function eventually(look) {
  for (let tries = 0; tries < 1200; tries++) {
    const found = await look();
    if (found) return found;
    await new Promise((resolve) => setTimeout(resolve, 50));
  }
  assert.fail(`it never came: ${look}`);
}
