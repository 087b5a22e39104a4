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
  hero: {
    color: number;
    /** Null unless the entity is owned. */
    crafting: readonly Choice1[] | null;
    /** Null unless the entity is owned. */
    crafting_began: number | null;
    /** Null unless the entity is owned. */
    crafting_counts: readonly number[] | null;
    /** Null unless the entity is owned. */
    crafting_due: number | null;
    /** Null unless the entity is owned. */
    inventory: { readonly [Key in Choice2]?: number } | null;
    name: string;
  };
  ore: {
    ore: Choice2;
    rows: readonly string[];
  };
  charter: {
    by_hand: boolean;
    delivered: { readonly [Key in Choice2]?: number };
    goal: number;
    hint: string;
    needs: { readonly [Key in Choice2]?: number };
    reward: { readonly [Key in Choice2]?: number };
    title: string;
    unlocked: readonly Choice1[];
    unlocks: readonly Choice1[];
  };
  line: {
    speed: number;
    path: string;
    left: readonly number[];
    left_at: number;
    left_tick: number;
    left_flows: boolean;
    right: readonly number[];
    right_at: number;
    right_tick: number;
    right_flows: boolean;
  };
  assembler: {
    type: Choice3;
    activity: "idle" | "working" | "unfuelled" | "blocked";
    recipe: Choice4;
  };
  arm: {
    type: Choice3;
    holding: Choice5;
    filter: Choice5;
  };
  drill: {
    type: Choice3;
    activity: "idle" | "working" | "unfuelled" | "blocked";
    ore: Choice5;
  };
  furnace: {
    type: Choice3;
    activity: "idle" | "working" | "unfuelled" | "blocked";
    recipe: Choice4;
  };
  splitter: {
    type: Choice3;
    input: "either" | "left" | "right";
    output: "either" | "left" | "right";
    filter: Choice5;
  };
  belt: {
    type: Choice3;
    bend: "straight" | "left" | "right";
  };
  tunnel: {
    type: Choice3;
    exit: boolean;
  };
  hub: {
    type: Choice3;
    store: { readonly [Key in Choice2]?: number };
  };
  chest: {
    type: Choice3;
    contents: { readonly [Key in Choice5]?: number };
  };
  sink: {
    type: Choice3;
  };
  source: {
    type: Choice3;
    item: Choice5;
    right_item: Choice5;
  };
};

export type Commands = {
  build: {
    direction?: readonly ("north" | "east" | "south" | "west")[];
    exit?: readonly boolean[];
    input?: readonly ("either" | "left" | "right")[];
    item?: readonly Choice5[];
    output?: readonly ("either" | "left" | "right")[];
    recipe?: readonly Choice4[];
    type?: readonly Choice6[];
    x?: readonly number[];
    y?: readonly number[];
  };
  cancel: {
    order?: number;
  };
  catalogue: Record<string, never>;
  configure: {
    input?: "either" | "left" | "right";
    item?: Choice5;
    output?: "either" | "left" | "right";
    recipe?: Choice4;
    x?: number;
    y?: number;
  };
  craft: {
    count?: number;
    recipe?: Choice1;
  };
  inspect: {
    x?: number;
    y?: number;
  };
  mine: {
    x?: number;
    y?: number;
  };
  move: {
    dx?: number;
    dy?: number;
  };
  production: {
    span?: "minutes" | "hour";
  };
  put: {
    count?: number;
    item?: Choice2;
    x?: number;
    y?: number;
  };
  remove: {
    x?: number;
    y?: number;
  };
  rotate: {
    back?: boolean;
    x?: number;
    y?: number;
  };
  stop: Record<string, never>;
  take: {
    count?: number;
    item?: Choice5;
    x?: number;
    y?: number;
  };
};

export type Events = {
  goal_met: {
    goal: number;
    reward: { readonly [Key in Choice2]?: number };
    title: string;
    unlocks: readonly Choice1[];
  };
};

type Choice1 =
  | "assembling-machine-1"
  | "assembling-machine-2"
  | "assembling-machine-3"
  | "automation-science-pack"
  | "burner-inserter"
  | "burner-mining-drill"
  | "copper-cable"
  | "copper-plate"
  | "electric-furnace"
  | "electric-mining-drill"
  | "electronic-circuit"
  | "express-splitter"
  | "express-transport-belt"
  | "express-underground-belt"
  | "fast-inserter"
  | "fast-splitter"
  | "fast-transport-belt"
  | "fast-underground-belt"
  | "inserter"
  | "iron-chest"
  | "iron-gear-wheel"
  | "iron-plate"
  | "lab"
  | "logistic-science-pack"
  | "long-handed-inserter"
  | "small-electric-pole"
  | "splitter"
  | "steel-chest"
  | "steel-furnace"
  | "steel-plate"
  | "stone-brick"
  | "stone-furnace"
  | "transport-belt"
  | "underground-belt"
  | "wooden-chest";

type Choice2 =
  | "assembling-machine-1"
  | "assembling-machine-2"
  | "assembling-machine-3"
  | "automation-science-pack"
  | "burner-inserter"
  | "burner-mining-drill"
  | "coal"
  | "copper-cable"
  | "copper-ore"
  | "copper-plate"
  | "electric-furnace"
  | "electric-mining-drill"
  | "electronic-circuit"
  | "express-splitter"
  | "express-transport-belt"
  | "express-underground-belt"
  | "fast-inserter"
  | "fast-splitter"
  | "fast-transport-belt"
  | "fast-underground-belt"
  | "inserter"
  | "iron-chest"
  | "iron-gear-wheel"
  | "iron-ore"
  | "iron-plate"
  | "lab"
  | "logistic-science-pack"
  | "long-handed-inserter"
  | "small-electric-pole"
  | "splitter"
  | "steel-chest"
  | "steel-furnace"
  | "steel-plate"
  | "stone"
  | "stone-brick"
  | "stone-furnace"
  | "transport-belt"
  | "underground-belt"
  | "wood"
  | "wooden-chest";

type Choice3 =
  | "assembling-machine-1"
  | "assembling-machine-2"
  | "assembling-machine-3"
  | "burner-inserter"
  | "burner-mining-drill"
  | "electric-furnace"
  | "electric-mining-drill"
  | "express-splitter"
  | "express-transport-belt"
  | "express-underground-belt"
  | "fast-inserter"
  | "fast-splitter"
  | "fast-transport-belt"
  | "fast-underground-belt"
  | "hub"
  | "inserter"
  | "iron-chest"
  | "long-handed-inserter"
  | "sink"
  | "source"
  | "splitter"
  | "steel-chest"
  | "steel-furnace"
  | "stone-furnace"
  | "transport-belt"
  | "underground-belt"
  | "wooden-chest";

type Choice4 =
  | "none"
  | "assembling-machine-1"
  | "assembling-machine-2"
  | "assembling-machine-3"
  | "automation-science-pack"
  | "burner-inserter"
  | "burner-mining-drill"
  | "copper-cable"
  | "copper-plate"
  | "electric-furnace"
  | "electric-mining-drill"
  | "electronic-circuit"
  | "express-splitter"
  | "express-transport-belt"
  | "express-underground-belt"
  | "fast-inserter"
  | "fast-splitter"
  | "fast-transport-belt"
  | "fast-underground-belt"
  | "inserter"
  | "iron-chest"
  | "iron-gear-wheel"
  | "iron-plate"
  | "lab"
  | "logistic-science-pack"
  | "long-handed-inserter"
  | "small-electric-pole"
  | "splitter"
  | "steel-chest"
  | "steel-furnace"
  | "steel-plate"
  | "stone-brick"
  | "stone-furnace"
  | "transport-belt"
  | "underground-belt"
  | "wooden-chest";

type Choice5 =
  | "none"
  | "assembling-machine-1"
  | "assembling-machine-2"
  | "assembling-machine-3"
  | "automation-science-pack"
  | "burner-inserter"
  | "burner-mining-drill"
  | "coal"
  | "copper-cable"
  | "copper-ore"
  | "copper-plate"
  | "electric-furnace"
  | "electric-mining-drill"
  | "electronic-circuit"
  | "express-splitter"
  | "express-transport-belt"
  | "express-underground-belt"
  | "fast-inserter"
  | "fast-splitter"
  | "fast-transport-belt"
  | "fast-underground-belt"
  | "inserter"
  | "iron-chest"
  | "iron-gear-wheel"
  | "iron-ore"
  | "iron-plate"
  | "lab"
  | "logistic-science-pack"
  | "long-handed-inserter"
  | "small-electric-pole"
  | "splitter"
  | "steel-chest"
  | "steel-furnace"
  | "steel-plate"
  | "stone"
  | "stone-brick"
  | "stone-furnace"
  | "transport-belt"
  | "underground-belt"
  | "wood"
  | "wooden-chest";

type Choice6 =
  | "assembling-machine-1"
  | "assembling-machine-2"
  | "assembling-machine-3"
  | "burner-inserter"
  | "burner-mining-drill"
  | "electric-furnace"
  | "electric-mining-drill"
  | "express-splitter"
  | "express-transport-belt"
  | "express-underground-belt"
  | "fast-inserter"
  | "fast-splitter"
  | "fast-transport-belt"
  | "fast-underground-belt"
  | "inserter"
  | "iron-chest"
  | "long-handed-inserter"
  | "splitter"
  | "steel-chest"
  | "steel-furnace"
  | "stone-furnace"
  | "transport-belt"
  | "underground-belt"
  | "wooden-chest";
