// What schema.ts, which `tellus types` writes, cannot know, such as what each command answers. Only
// the type checker reads this file.
import type { Client, Entity, EntityOf } from "/tellus/tellus.js";
import type { Commands, Events, Kinds } from "./schema.ts";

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
  too_far: string;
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

/** The page learns the catalogue's names as it runs, so any string may be one. Each map is of items. */
type Open<Value> = "transport-belt" extends Value
  ? string
  : Value extends readonly (infer Item)[]
    ? readonly Open<Item>[]
    : Value extends object
      ? Items
      : Value;

type Opened<Shapes> = {
  [Name in keyof Shapes]: { [Field in keyof Shapes[Name]]: Open<Shapes[Name][Field]> };
};

export interface Foundry {
  kinds: Opened<Kinds>;
  commands: Opened<Commands>;
  events: Opened<Events>;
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
}

export type FoundryClient = Client<Foundry>;
export type Thing = EntityOf<Foundry>;
export type Hero = Entity<"hero", Foundry["kinds"]["hero"]>;
export type Hub = Entity<"hub", Foundry["kinds"]["hub"]>;
export type Charter = Entity<"charter", Foundry["kinds"]["charter"]>;
