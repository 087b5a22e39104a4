// The kinds that a factory adds to a game, as a client sees them. Items and recipes may be "none".

type Side = "either" | "left" | "right";
type Activity = "idle" | "working" | "unfuelled" | "blocked";

export type FactoryKinds = {
  belt: { type: string; bend: "straight" | "left" | "right" };
  tunnel: { type: string; exit: boolean };
  splitter: { type: string; input: Side; output: Side; filter: string };
  arm: { type: string; holding: string; filter: string };
  drill: { type: string; activity: Activity; ore: string };
  furnace: { type: string; activity: Activity; recipe: string };
  assembler: { type: string; activity: Activity; recipe: string };
  chest: { type: string; contents: Readonly<Record<string, number>> };
  source: { type: string; item: string; right_item: string };
  sink: { type: string };

  /** `followLines` reads these. */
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
};
