// What the rules declare, as a client sees it. Only the type checker reads this file.
import type { Client, Entity, EventOf } from "/tellus/tellus.js";

export type Skill = "shot" | "bolt" | "nova" | "stealth";
export type Buff = "haste" | "power" | "chill" | "stealth" | "shield";
export type Gift = "health" | "haste" | "power";

export interface Point {
  x: number;
  y: number;
}

export interface Rules {
  rows: string[];
  skills: Record<Skill, { cooldown: number; radius?: number }>;
  buffs: Record<Buff, { seconds: number }>;
  kills_to_win: number;
  pickup_seconds: number;
}

/** The id of a fighter, unless it has just left. */
type FighterId = number | null;

export interface Arena {
  kinds: {
    fighter: { name: string; color: number; robot: boolean; kills: number; deaths: number };
    hero: {
      fighter: FighterId;
      health: number;
      /** The tick on which each ends. */
      buffs: Partial<Record<Buff, number>>;
      ready: Partial<Record<Skill, number>> | null;
    };
    bolt: { fighter: FighterId };
    pickup: { gift: Gift; ready: number };
  };
  commands: {
    move: { dx: number; dy: number; facing: number };
    cast: { skill: Skill; aim: number };
    describe: object;
  };
  results: { describe: Rules };
  events: {
    cast_result: Point & { fighter: FighterId; skill: Skill; aim: number; reach: number };
    damage: {
      attacker: FighterId;
      victim: FighterId;
      skill: Skill;
      amount: number;
      fatal: boolean;
    };
    buff_state: { fighter: FighterId; buff: Buff; seconds: number };
    round_won: { fighter: FighterId };
  };
}

export type ArenaClient = Client<Arena>;
export type ArenaEvent = EventOf<Arena>;
export type CastResult = Arena["events"]["cast_result"];
export type Damage = Arena["events"]["damage"];
export type Fighter = Entity<"fighter", Arena["kinds"]["fighter"]>;
export type Hero = Entity<"hero", Arena["kinds"]["hero"]>;
export type Bolt = Entity<"bolt", Arena["kinds"]["bolt"]>;
export type Pickup = Entity<"pickup", Arena["kinds"]["pickup"]>;
