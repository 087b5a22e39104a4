// Written by `tellus types`. Do not edit it: change the rules, and run that again.

/** For `connect<Game>()`. Extend it to add the `results` of commands. */
export interface Game {
  kinds: Kinds;
  commands: Commands;
  events: Events;
}

/** A key of `client.entities`. */
export type EntityId = number;

export type Kinds = {
  fighter: {
    color: number;
    deaths: number;
    kills: number;
    name: string;
    robot: boolean;
  };
  hero: {
    buffs: { readonly [Key in Choice1]?: number };
    fighter: EntityId | null;
    health: number;
    /** Null unless the entity is owned. */
    ready: { readonly [Key in "shot" | "bolt" | "nova" | "stealth"]?: number } | null;
  };
  bolt: {
    fighter: EntityId | null;
  };
  pickup: {
    gift: "health" | "haste" | "power";
    ready: number;
  };
};

export type Commands = {
  cast: {
    aim?: number;
    skill?: "shot" | "bolt" | "nova" | "stealth";
  };
  move: {
    dx?: number;
    dy?: number;
    facing?: number;
  };
  describe: Record<string, never>;
};

export type Events = {
  cast_result: {
    aim: number;
    fighter: EntityId | null;
    reach: number;
    skill: "shot" | "bolt" | "nova" | "stealth";
    x: number;
    y: number;
  };
  damage: {
    amount: number;
    attacker: EntityId | null;
    fatal: boolean;
    skill: "shot" | "bolt" | "nova" | "stealth";
    victim: EntityId | null;
  };
  buff_state: {
    buff: Choice1;
    fighter: EntityId | null;
    seconds: number;
  };
  round_won: {
    fighter: EntityId | null;
  };
};

type Choice1 =
  | "haste"
  | "power"
  | "chill"
  | "stealth"
  | "shield";
