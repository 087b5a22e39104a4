// What main.lua declares, as a client sees it. Only the type checker reads this file.
import type { Client, Entity, EntityOf } from "/tellus/tellus.js";

export type Item = "wood" | "apple";
type Items = { wood?: number; apple?: number };
type Load = { chest: number; item: Item; most: number };

export interface Meadow {
  kinds: {
    hero: {
      name: string;
      color: number;
      bag: Items | null;
    };
    animal: { species: "sheep" | "rabbit" };
    tree: { species: "oak" | "pine" | "apple"; chops_left: number };
    campfire: object;
    chest: { store: Items };
    door: { leads: "down" | "up" };
    room: { rows: string[] };
  };
  commands: {
    walk: { x: number; y: number };
    steer: { dx: number; dy: number };
    chop: { tree: number };
    open: { chest: number };
    close: { chest: number };
    put: Load;
    take: Load;
    enter: { door: number };
    say: { text: string };
  };
  /** How many were moved. */
  results: { put: number; take: number };
  events: {
    hint: { text: string };
    said: { hero: number | null; name: string; text: string };
  };
}

export type MeadowClient = Client<Meadow>;
export type Thing = EntityOf<Meadow>;
export type Hero = Entity<"hero", Meadow["kinds"]["hero"]>;
export type Animal = Entity<"animal", Meadow["kinds"]["animal"]>;
export type Chest = Entity<"chest", Meadow["kinds"]["chest"]>;
export type Door = Entity<"door", Meadow["kinds"]["door"]>;
export type Room = Entity<"room", Meadow["kinds"]["room"]>;
export type Tree = Entity<"tree", Meadow["kinds"]["tree"]>;
