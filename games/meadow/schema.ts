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
  gate: {
    leads: "in" | "out";
  };
  gem: Record<never, never>;
  hero: {
    /** Null unless the entity is owned. */
    bag: { readonly [Key in "wood" | "apple"]?: number } | null;
    color: number;
    /** Null unless the entity is owned. */
    gems: number | null;
    name: string;
    party: number;
  };
  animal: {
    species: "sheep" | "rabbit";
  };
  tree: {
    chops_left: number;
    species: "oak" | "pine" | "apple";
  };
  campfire: Record<never, never>;
  chest: {
    store: { readonly [Key in "wood" | "apple"]?: number };
  };
  door: {
    leads: "down" | "up";
  };
};

export type Commands = {
  walk: {
    x?: number;
    y?: number;
  };
  steer: {
    dx?: number;
    dy?: number;
  };
  team_up: {
    hero: EntityId;
  };
  go_alone: Record<string, never>;
  pass: {
    gate: EntityId;
  };
  gather: {
    gem: EntityId;
  };
  chop: {
    tree: EntityId;
  };
  say: {
    text?: string;
  };
  open: {
    chest: EntityId;
  };
  close: {
    chest: EntityId;
  };
  put: {
    chest: EntityId;
    item?: "wood" | "apple";
    most?: number;
  };
  take: {
    chest: EntityId;
    item?: "wood" | "apple";
    most?: number;
  };
  enter: {
    door: EntityId;
  };
};

export type Events = {
  hint: {
    text: string;
  };
  said: {
    hero: EntityId | null;
    name: string;
    text: string;
  };
};
