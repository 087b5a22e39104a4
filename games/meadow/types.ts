// What main.lua declares, as a client sees it. Only the type checker reads this file.
import type { Client, Entity, EntityOf } from "/tellus/tellus.js";

export interface Meadow {
  kinds: {
    hero: {
      name: string;
      color: number;
      doing: "nothing" | "walking" | "chopping";
      bag: { wood?: number; apple?: number } | null;
    };
    animal: { species: "sheep" | "rabbit" };
    tree: { species: "oak" | "pine" | "apple"; chops_left: number };
    campfire: object;
  };
  commands: {
    walk: { x: number; y: number };
    steer: { dx: number; dy: number };
    chop: { tree: number };
    say: { text: string };
  };
  events: {
    said: { hero: number | null; name: string; text: string };
  };
}

export type MeadowClient = Client<Meadow>;
export type Thing = EntityOf<Meadow>;
export type Hero = Entity<"hero", Meadow["kinds"]["hero"]>;
export type Animal = Entity<"animal", Meadow["kinds"]["animal"]>;
export type Tree = Entity<"tree", Meadow["kinds"]["tree"]>;
