// What protocol.lua declares, as a client sees it, and what each command answers. Only the type
// checker reads this file.
import type { Client, Entity, EntityOf, FactoryKinds } from "/tellus/tellus.js";

/** Counts by item. */
export type Items = Readonly<Record<string, number>>;
export type Direction = "north" | "east" | "south" | "west";
export type Side = "either" | "left" | "right";
type Tile = { x: number; y: number };

/** A table with nothing in it arrives as an empty list. */
type OrEmpty<Table> = Table | readonly [];

export interface Recipe {
  name: string;
  category: "crafting" | "smelting";
  /** In a machine of speed 1. */
  seconds: number;
  ingredients: Items;
  products: Items;
  by_hand: boolean;
  /** The goal that unlocks it, or 0 if it is there from the start. */
  goal: number;
}

export interface Catalogue {
  /** In the order in which they are unlocked. */
  recipes: readonly Recipe[];
  fuels: readonly string[];
  /** How many goals come before the endless one. */
  goals: number;
  /** From a hero to the nearest point of a structure or tile, for every command but `inspect`. */
  reach: number;
  walking_speed: number;
  crafting_speed: number;
  /** Tiles run from `-edge` to `edge - 1`. */
  edge: number;
  most_placements: number;
  most_crafts: number;
}

export interface Inspection extends Tile {
  type: string;
  direction: Direction;
  contents: OrEmpty<Items>;
  activity: "idle" | "working" | "unfuelled" | "blocked";
  progress: number;
  recipe?: string;
  item?: string;
  input?: Side;
  output?: Side;
  exit?: boolean;
}

export interface Production {
  /** That each sample covers. */
  seconds: number;
  /** The busiest items first. Each list has up to 60 samples, and ends with the newest. */
  series: readonly { item: string; made: readonly number[]; used: readonly number[] }[];
}

export interface Foundry {
  kinds: FactoryKinds & {
    hero: {
      name: string;
      color: number;
      inventory: Items | null;
      crafting: readonly string[] | null;
      crafting_counts: readonly number[] | null;
      crafting_began: number | null;
      crafting_due: number | null;
    };
    ore: { ore: string; rows: readonly string[] };
    hub: { type: string; store: Items };
    charter: {
      goal: number;
      title: string;
      hint: string;
      needs: Items;
      delivered: Items;
      by_hand: boolean;
      reward: Items;
      unlocks: readonly string[];
      unlocked: readonly string[];
    };
  };
  commands: {
    /** Each is -1, 0 or 1, and holds until the next. */
    move: { dx: number; dy: number };
    /** Goes on for a stack, or until `stop` or `move`. */
    mine: Tile;
    /** Ends mining, and nothing else. */
    stop: object;
    /** `count` is of crafts. Missing parts are made too, and all arrives when the order is done. */
    craft: { recipe: string; count?: number };
    /** Orders count from 1. */
    cancel: { order?: number };
    /** A belt that is built on a belt turns it, or takes its place. */
    build: {
      type: readonly string[];
      x: readonly number[];
      y: readonly number[];
      direction?: readonly Direction[];
      exit?: readonly boolean[];
      recipe?: readonly string[];
      item?: readonly string[];
      input?: readonly Side[];
      output?: readonly Side[];
    };
    remove: Tile;
    /** Clockwise, unless `back`. */
    rotate: Tile & { back?: boolean };
    /** Sets the whole setup: what is left out becomes "none" or "either". */
    configure: Tile & { recipe?: string; item?: string; input?: Side; output?: Side };
    /** `count` is the most to move; if it is 0 or left out, 10,000. */
    put: Tile & { item: string; count?: number };
    /** With no item: a machine's products, or all that anything else holds. */
    take: Tile & { item?: string; count?: number };
    inspect: Tile;
    catalogue: object;
    production: { span?: "minutes" | "hour" };
  };
  results: {
    /** If none can be built, the command is refused with the first reason. `index` is from 0. */
    build: { built: number; skipped: readonly { index: number; reason: string }[] };
    /** These four give what the hero gained. */
    cancel: Items;
    remove: Items;
    configure: OrEmpty<Items>;
    take: Items;
    /** How many went. */
    put: number;
    inspect: Inspection;
    catalogue: Catalogue;
    production: Production;
  };
  events: {
    goal_met: { goal: number; title: string; reward: Items; unlocks: readonly string[] };
  };
}

export type FoundryClient = Client<Foundry>;
export type Thing = EntityOf<Foundry>;
export type Hero = Entity<"hero", Foundry["kinds"]["hero"]>;
export type Hub = Entity<"hub", Foundry["kinds"]["hub"]>;
export type Charter = Entity<"charter", Foundry["kinds"]["charter"]>;
