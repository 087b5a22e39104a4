// A game that counts what it is sent, and a page that keeps what it hears.
import fs from "node:fs";
import { makeGame } from "../cli/program.mjs";
import { open } from "./browser.mjs";

const RULES = `
  tellus.game { name = "tally", tick_rate = 50 }
  local number = tellus.int(0, 1000000)
  tellus.kind("pawn", { name = tellus.string(64), player = number, account = number, total = number })
  tellus.kind("pebble", {})
  tellus.event("counted", { n = number })
  tellus.event("beat", { n = number })

  tellus.on("join", function(player)
    print("joined " .. player.name)
    player.avatar = tellus.spawn("pawn", { owner = player, name = player.name, player = player.id,
                                           account = player.account, total = player.data.total })
  end)
  tellus.on("leave", function(player)
    print("left " .. player.name)
    if player.avatar then player.avatar:remove() end
  end)
  tellus.on("tick", function()
    if tellus.data.beating then tellus.emit("beat", { n = tellus.tick() }, { to = "all" }) end
  end)

  tellus.command("count", { n = number }, function(player, args)
    player.data.total = (player.data.total or 0) + 1
    player.avatar.total = player.data.total
    print("counted " .. args.n)
    tellus.emit("counted", args, { to = player })
    return player.data.total
  end)
  tellus.event("noise", { text = tellus.string(16000) })
  tellus.command("roar", { pawn = tellus.entity("pawn") }, function(_, args)
    for _ = 1, 250 do tellus.emit("noise", { text = ("a"):rep(16000) }, { to = args.pawn.owner }) end
  end)
  tellus.command("beat", {}, function() tellus.data.beating = true end)
  tellus.command("vanish", {}, function(player) player.avatar:remove() end)
  tellus.command("swap", {}, function()
    for _, pebble in ipairs(tellus.all("pebble")) do pebble:remove() end
    return tellus.spawn("pebble").id
  end)
  local culprit = { pawn = tellus.entity("pawn") }
  tellus.command("kick", culprit, function(_, args) args.pawn.owner:kick("<b>rude") end)
  tellus.command("ban", culprit, function(_, args) args.pawn.owner:ban("cheat") end)
  tellus.command("unban", { id = number }, function(_, args) tellus.unban(args.id) end)
`;

const index = fs.readFileSync(new URL("workshop/public/index.html", import.meta.url));
export const tally = makeGame(RULES, { "public/index.html": index });

/** Joins as the page's `client`, whose changes of state collect in `story`. Gives the player's id. */
export function joinIn(page, name, options) {
  return page.evaluate(
    async ([name, options]) => {
      window.client = await join(name, options);
      window.story = [];
      for (const name of ["disconnect", "reconnect", "close"]) {
        client.on(name, (...args) => story.push([name, ...args].join(" | ")));
      }
      window.heard = (what) => client.heard.filter((e) => e.name === what).map((e) => e.args.n);
      return client.avatar.fields.player;
    },
    [name, options],
  );
}

export async function play(browser, url, name, options) {
  const page = await open(browser, url);
  page.player = await joinIn(page, name, options);
  return page;
}

/** Waits for the story to have this many lines, and gives it. */
export const storyOf = (page, lines) =>
  page.evaluate((lines) => until(() => story.length >= lines && story), lines);
