// The graph of tick time, split by stage or by Lua handler.
import { beginDrawing, brief, colour, element, swatch, Table, themed } from "./dom.ts";
import { handlerName, type State, type Tick } from "./state.ts";

interface Series {
  readonly name: string;
  readonly fill: string;
  readonly times: readonly number[]; // one for each tick
}

const SHOWN_TICKS = 600;
const SHOWN_HANDLERS = 9;
const MARGIN = { left: 52, top: 10, bottom: 20 };

const canvas = element<HTMLCanvasElement>("graph");
const split = element<HTMLSelectElement>("split");
const legend = new Table(element("legend"), ["", "#Mean ms", "#Longest"], "No handler has run.");

let ticks: Tick[] = [];
let latest: State | undefined;
let pointed: number | undefined; // an x

const sum = (numbers: readonly number[]): number => numbers.reduce((a, b) => a + b, 0);

/** The last tick that has come, for the next request. */
export const lastTick = (): number => ticks.at(-1)?.tick ?? 0;

function byStage(state: State): Series[] {
  return state.stages.map((name, index) => ({
    name,
    fill: colour(index),
    times: ticks.map(({ stages }) => stages[index] ?? 0),
  }));
}

// A tick names only its dearest handlers, so the others make up the rest.
function byHandler(state: State): Series[] {
  const totals = new Map<number, number>();
  for (const [id, time] of ticks.flatMap(({ dearest }) => dearest)) {
    totals.set(id, (totals.get(id) ?? 0) + time);
  }
  const dearest = [...totals].sort((a, b) => b[1] - a[1]).slice(0, SHOWN_HANDLERS);
  const series = dearest
    .map(([id]) => id)
    .sort((a, b) => a - b)
    .map((id, index) => ({
      name: handlerName(state.handlers, id),
      fill: colour(index),
      times: ticks.map((tick) => tick.dearest.find(([one]) => one === id)?.[1] ?? 0),
    }));
  const rest = ticks.map(({ lua }, i) =>
    Math.max(lua - sum(series.map((one) => one.times[i] ?? 0)), 0),
  );
  const hasRest = totals.size > series.length || Math.max(...rest) > 0.001;
  return hasRest ? [...series, { name: "others", fill: themed("dim"), times: rest }] : series;
}

/** The least of 1, 2 or 5 times a power of ten that is no less. */
function roundUp(number: number): number {
  const power = 10 ** Math.floor(Math.log10(number));
  return ([1, 2, 5].find((step) => step * power >= number) ?? 10) * power;
}

/** A rare spike runs off the top, rather than flatten the rest, unless it made a tick late. */
function topFor(totals: readonly number[], period: number): number {
  const sorted = [...totals].sort((a, b) => b - a);
  const usual = 1.5 * (sorted[Math.floor(sorted.length / 50)] ?? 0);
  return roundUp(Math.max(usual, (sorted[0] ?? 0) > period ? period : 0.01));
}

function drawAxes(pen: CanvasRenderingContext2D, state: State, top: number, height: number): void {
  const rule = (time: number, stroke: string) => {
    const y = MARGIN.top + height * (1 - time / top);
    pen.fillStyle = stroke;
    pen.fillRect(MARGIN.left, Math.round(y), canvas.clientWidth, 1);
    return y + 4;
  };
  pen.textAlign = "right";
  for (const time of [0, top / 2, top]) {
    const y = rule(time, themed("line"));
    pen.fillStyle = themed("dim");
    pen.fillText(`${Number(time.toPrecision(3))} ms`, MARGIN.left - 6, y);
  }
  pen.fillText("now", canvas.clientWidth - 4, canvas.clientHeight - 5);
  pen.textAlign = "left";
  pen.fillText(
    `${Math.round(SHOWN_TICKS / state.tick_rate)} s ago`,
    MARGIN.left,
    canvas.clientHeight - 5,
  );
  const period = 1000 / state.tick_rate;
  if (period <= top) {
    pen.fillText("the whole period", MARGIN.left + 4, rule(period, themed("bad")) + 10);
  }
}

/** Returns the index of the tick under the pointer, if there is one. */
function drawGraph(state: State, series: readonly Series[], totals: number[]): number | undefined {
  const pen = beginDrawing(canvas);
  const height = canvas.clientHeight - MARGIN.top - MARGIN.bottom;
  const step = (canvas.clientWidth - MARGIN.left) / SHOWN_TICKS;
  const left = canvas.clientWidth - step * ticks.length;
  const top = topFor(totals, 1000 / state.tick_rate);
  const reached = ticks.map(() => 0);
  for (const { fill, times } of series) {
    pen.fillStyle = fill;
    pen.beginPath();
    times.forEach((time, i) => {
      reached[i] = (reached[i] ?? 0) + time;
      const y = MARGIN.top + height * (1 - (reached[i] ?? 0) / top);
      pen.rect(left + i * step, y, step, (height * time) / top);
    });
    pen.fill();
  }
  drawAxes(pen, state, top, height);
  const index = pointed === undefined ? -1 : Math.floor((pointed - left) / step);
  if (index < 0 || index >= ticks.length) return undefined;
  pen.fillStyle = themed("text");
  pen.fillRect(left + (index + 0.5) * step, MARGIN.top, 1, height);
  return index;
}

function draw(): void {
  if (!latest || ticks.length === 0) return;
  const series = split.value === "stage" ? byStage(latest) : byHandler(latest);
  const totals = ticks.map((_, i) => sum(series.map(({ times }) => times[i] ?? 0)));
  const index = drawGraph(latest, series, totals);
  const figures = (times: readonly number[]) =>
    [sum(times) / times.length, Math.max(...times)].map((time) => time.toFixed(3));
  const rows = series.map(({ name, fill, times }) => ({
    key: name,
    cells: [swatch(fill, name), ...figures(times)],
  }));
  const all = { key: "", className: "group", cells: ["all", ...figures(totals)] };
  legend.show(rows.length > 0 ? [all, ...rows] : []);

  const parts = series.map(({ name, times }) => ({ name, time: times[index ?? 0] ?? 0 }));
  const dearest = parts.sort((a, b) => b.time - a.time).slice(0, 3);
  const sending = sum(ticks.map((tick) => tick.sending)) / ticks.length;
  element("tick-note").textContent =
    index === undefined
      ? `of ${brief(1000 / latest.tick_rate)} ms; sending then takes ${brief(sending)} ms on another thread`
      : `tick ${ticks[index]?.tick}: ${brief(totals[index] ?? 0)} ms, of which ` +
        dearest.map(({ name, time }) => `${name} ${brief(time)}`).join(", ");
}

export function showTicks(state: State): void {
  const before = state.run === latest?.run ? ticks : [];
  ticks = [...before, ...state.ticks].slice(-SHOWN_TICKS);
  latest = state;
  draw();
}

split.onchange = draw;
canvas.onpointermove = ({ offsetX }) => {
  pointed = offsetX;
  draw();
};
canvas.onpointerleave = () => {
  pointed = undefined;
  draw();
};
