// What schema.ts, which `tellus types` writes, cannot know. Only the type checker reads this file.
import type { Client, Entity, EventOf } from "/tellus/tellus.js";
import type { Events, Game, Kinds } from "./schema.ts";

export type Skill = Events["damage"]["skill"];
export type Buff = Events["buff_state"]["buff"];
export type Gift = Kinds["pickup"]["gift"];

export interface Point {
  x: number;
  y: number;
}

export interface Rules {
  skills: Record<Skill, { cooldown: number; radius?: number }>;
  buffs: Record<Buff, { seconds: number }>;
  kills_to_win: number;
  pickup_seconds: number;
}

export interface Arena extends Game {
  results: { describe: Rules };
}

export type ArenaClient = Client<Arena>;
export type ArenaEvent = EventOf<Arena>;
export type CastResult = Events["cast_result"];
export type Damage = Events["damage"];
export type Fighter = Entity<"fighter", Kinds["fighter"]>;
export type Hero = Entity<"hero", Kinds["hero"]>;
export type Bolt = Entity<"bolt", Kinds["bolt"]>;
export type Pickup = Entity<"pickup", Kinds["pickup"]>;
