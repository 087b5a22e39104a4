// What schema.ts, which `tellus types` writes, cannot know. Only the type checker reads this file.
import type { Client, Entity, EntityOf } from "/tellus/tellus.js";
import type { Game, Kinds } from "./schema.ts";

export type Item = keyof Kinds["chest"]["store"];

export interface Meadow extends Game {
  /** How many were moved. */
  results: { put: number; take: number };
}

export type MeadowClient = Client<Meadow>;
export type Thing = EntityOf<Meadow>;
export type Hero = Entity<"hero", Kinds["hero"]>;
export type Animal = Entity<"animal", Kinds["animal"]>;
export type Chest = Entity<"chest", Kinds["chest"]>;
export type Door = Entity<"door", Kinds["door"]>;
export type Gate = Entity<"gate", Kinds["gate"]>;
export type Tree = Entity<"tree", Kinds["tree"]>;
