// The route `state`, and the parts of the page that only list it. Times are in milliseconds.
import { scene } from "./api.ts";
import { byteRate, element, make, Table, whole } from "./dom.ts";

export interface Tick {
  readonly tick: number;
  readonly stages: readonly number[];
  readonly sending: number;
  readonly lua: number;
  readonly dearest: readonly (readonly [handler: number, time: number])[];
}

export interface Handler {
  readonly id: number;
  readonly type: string;
  readonly name: string;
  readonly calls: number;
  readonly failures: number;
  readonly time: number;
  readonly longest: number;
}

interface Failure {
  readonly handler: number;
  readonly count: number;
  readonly first_tick: number;
  readonly last_tick: number;
  readonly message: string;
}

export interface State {
  readonly game: string;
  readonly version: string;
  readonly run: string;
  readonly tick: number;
  readonly tick_rate: number;
  readonly skipped: number;
  readonly players: number;
  readonly entities: number;
  readonly sending: number;
  readonly kept: boolean;
  readonly stages: readonly string[];
  readonly ticks: readonly Tick[];
  readonly handlers: readonly Handler[];
  readonly errors: readonly Failure[];
  readonly actions: readonly { readonly tick: number; readonly words: string }[];
}

const errors = new Table(element("errors"), ["#Times", "#Last", "Error"], "None.");
const actions = new Table(
  element("actions"),
  ["#Tick", "Action"],
  "None since the server started.",
);

export function handlerName(handlers: readonly Handler[], id: number): string {
  const handler = handlers.find((one) => one.id === id);
  return handler ? `${handler.type} ${handler.name}` : "";
}

function ago(state: State, tick: number): string {
  const seconds = Math.floor((state.tick - tick) / state.tick_rate);
  if (seconds < 120) return `${seconds} s ago`;
  return seconds < 7200 ? `${Math.floor(seconds / 60)} min ago` : `${whole(seconds / 3600)} h ago`;
}

function showSummary(state: State): void {
  const figures = {
    Tick: whole(state.tick),
    "Ticks skipped": whole(state.skipped),
    Players: whole(state.players),
    Entities: whole(state.entities),
    Sending: byteRate(state.sending),
    "Script errors": whole(state.handlers.reduce((sum, { failures }) => sum + failures, 0)),
    World: state.kept ? "kept" : "not kept",
  };
  document.title = `${state.game} · Tellus`;
  element("game").textContent = scene ? `${state.game} / ${scene}` : state.game;
  element("game").title = `Tellus ${state.version}`;
  element("summary").replaceChildren(
    ...Object.entries(figures).map(([name, figure]) =>
      make("div", "", make("dt", "", name), make("dd", "", figure)),
    ),
  );
  element("save").hidden = !state.kept;
}

export function showState(state: State): void {
  showSummary(state);
  const latest = [...state.errors].sort((a, b) => b.first_tick - a.first_tick);
  errors.show(
    latest.map((error, index) => {
      const where = `${handlerName(state.handlers, error.handler)}, from tick ${error.first_tick}`;
      const text = make("span", "", make("div", "dim", where), make("div", "bad", error.message));
      return { key: String(index), cells: [whole(error.count), ago(state, error.last_tick), text] };
    }),
  );
  actions.show(
    state.actions.map(({ tick, words }, index) => ({
      key: String(index),
      cells: [String(tick), words],
    })),
  );
}
