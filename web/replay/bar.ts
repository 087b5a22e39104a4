// The controls around a game's page under `tellus replay --serve`. The server holds the state, so
// every open page shows the same.

interface State {
  readonly game: string;
  readonly tick_rate: number;
  readonly first_tick: number;
  readonly last_tick: number;
  readonly tick: number;
  readonly playing: boolean;
  readonly speed: number;
  readonly seeking: number | null;
  readonly chosen: number | null;
  readonly followed: number | null;
  readonly first_mismatch: number | null;
  readonly trouble: string | null;
  readonly players: readonly { readonly id: number; readonly name: string }[];
}

type Choice = readonly [value: number, label: string];

const REMOTE = "../remote/";
const POLL_MS = 100;
const SPEEDS = [0.25, 0.5, 1, 2, 4, 8, 16];

const element = <T extends HTMLElement>(id: string) => document.getElementById(id) as T;
const game = element<HTMLIFrameElement>("game");
const notice = element("notice");
const bar = element<HTMLFieldSetElement>("bar");
const play = element("play");
const slider = element<HTMLInputElement>("slider");
const tickBox = element<HTMLInputElement>("tick");
const speed = element<HTMLSelectElement>("speed");
const follow = element<HTMLSelectElement>("follow");

let playing = false;
let dragging = false;
let typing = false;

// ---- Showing the state

function clock(seconds: number): string {
  const pad = (part: number) => String(Math.floor(part)).padStart(2, "0");
  const rest = `${pad((seconds / 60) % 60)}:${pad(seconds % 60)}`;
  return seconds >= 3600 ? `${Math.floor(seconds / 3600)}:${rest}` : rest;
}

const offered = new Map<HTMLSelectElement, string>();

/** A list is left alone while nothing changes, since it may be open. */
function offer(list: HTMLSelectElement, choices: readonly Choice[], chosen: number): void {
  const key = JSON.stringify([choices, chosen]);
  if (offered.get(list) !== key) {
    offered.set(list, key);
    list.replaceChildren(...choices.map(([value, label]) => new Option(label, String(value))));
    list.value = String(chosen);
  }
}

function playersOf({ players, chosen, followed }: State): Choice[] {
  const current = players.find(({ id }) => id === followed)?.name ?? "none here";
  const choices = players.map(({ id, name }): Choice => [id, `${id}: ${name}`]);
  if (chosen !== null && !players.some(({ id }) => id === chosen)) {
    choices.push([chosen, `${chosen}: not here now`]);
  }
  choices.sort(([a], [b]) => a - b);
  return [[0, chosen === null ? `Anyone: ${current}` : "Anyone"], ...choices];
}

function warn(text: string | null): void {
  notice.hidden = text === null;
  if (notice.textContent !== (text ?? "")) {
    notice.textContent = text;
  }
}

function warningOf({ trouble, first_mismatch }: State): string | null {
  if (trouble !== null) {
    return `The replay has stopped: ${trouble}`;
  }
  return first_mismatch === null
    ? null
    : `The replay differs from what was recorded, by tick ${first_mismatch}.`;
}

function show(state: State): void {
  const tick = state.seeking ?? state.tick;
  const time = `${clock(tick / state.tick_rate)} / ${clock(state.last_tick / state.tick_rate)}`;
  const speeds = [...new Set([...SPEEDS, state.speed])].sort((a, b) => a - b);
  playing = state.playing;
  document.title = `Replay of ${state.game}`;
  bar.ariaBusy = String(state.seeking !== null);
  play.ariaLabel = playing ? "Pause" : "Play";
  element("time").textContent = slider.ariaValueText = time;
  slider.min = tickBox.min = String(state.first_tick);
  slider.max = tickBox.max = String(state.last_tick);
  if (!dragging) {
    slider.value = String(tick);
  }
  if (!typing) {
    tickBox.value = String(tick);
  }
  offer(
    speed,
    speeds.map((times) => [times, `${times}×`]),
    state.speed,
  );
  offer(follow, playersOf(state), state.chosen ?? 0);
  warn(warningOf(state));
}

// ---- Asking the server, one thing at a time, so that answers come in order

const orders: string[] = [];
let wake = (): void => {};

function order(path: string): void {
  if (path.startsWith("seek/") && orders.at(-1)?.startsWith("seek/")) {
    orders.pop();
  }
  orders.push(path);
  wake();
}

async function ask(path: string | undefined): Promise<State> {
  const response = await fetch(REMOTE + (path ?? "state"), { method: path ? "POST" : "GET" });
  if (!response.ok) {
    throw new Error(await response.text());
  }
  return response.json();
}

async function keepUp(): Promise<never> {
  for (;;) {
    try {
      const state = await ask(orders.shift());
      if (orders.length === 0) {
        show(state);
      }
      bar.disabled = false;
      game.src ||= `../../${location.search}`;
    } catch (error) {
      bar.disabled = true;
      warn(`No replay answers here: ${(error as Error).message}`);
    }
    if (orders.length === 0) {
      await new Promise<void>((resolve) => {
        wake = resolve;
        setTimeout(resolve, bar.disabled ? 10 * POLL_MS : POLL_MS);
      });
    }
  }
}

// ---- The controls

function toggle(): void {
  playing = !playing;
  order(playing ? "play" : "pause");
}

const keys: Readonly<Record<string, () => void>> = {
  k: toggle,
  ",": () => order("step/-1"),
  ".": () => order("step/1"),
};

play.onclick = toggle;
element("back").onclick = () => order("step/-1");
element("on").onclick = () => order("step/1");
speed.onchange = () => order(`speed/${speed.value}`);
follow.onchange = () => order(`follow/${follow.value}`);
slider.oninput = () => order(`seek/${slider.value}`);
slider.onpointerdown = () => {
  dragging = true;
};
window.onpointerup = window.onpointercancel = () => {
  dragging = false;
};
tickBox.onfocus = () => {
  typing = true;
};
tickBox.onblur = () => {
  typing = false;
};
tickBox.onchange = () => {
  if (tickBox.reportValidity()) {
    order(`seek/${tickBox.valueAsNumber}`);
    tickBox.blur();
  }
};
window.onkeydown = (event) => {
  if (!event.ctrlKey && !event.metaKey && !event.altKey && !typing) {
    keys[event.key]?.();
  }
};

void keepUp();
