// Measures the time of a tick against the number of viewers, and draws it as SVG.
//
//   node bench/chart.mjs PROGRAM > docs/performance.svg
import { execFileSync } from "node:child_process";
import { fileURLToPath } from "node:url";

const PEER = fileURLToPath(new URL("colyseus.mjs", import.meta.url));
const ROUNDS = 3;
const [WIDTH, HEIGHT] = [720, 400];
const PLOT = { left: 70, right: 560, top: 46, bottom: 350 };
const VIEWERS = [10, 10_000];
const MILLISECONDS = [1, 10_000];

const [program] = process.argv.slice(2);
if (!program) {
  console.error("usage: node bench/chart.mjs PROGRAM > FILE.svg");
  process.exit(2);
}

const tickMs = (command, ...args) =>
  JSON.parse(execFileSync(command, args.map(String), { encoding: "utf8" })).tick_ms;

function ours(viewers, ...flags) {
  const args = ["bench", "large", "--clients", viewers, "--ticks", 30, "--json", ...flags];
  const times = Array.from({ length: ROUNDS }, () => tickMs(program, ...args));
  return times.sort((a, b) => a - b)[ROUNDS >> 1];
}

const MANY = [10, 30, 100, 300, 1000, 2000, 4000, 8000];
const lines = [
  ["Colyseus", "#b45309", MANY.slice(0, 5), (n) => tickMs(process.execPath, PEER, "large", 5, n)],
  ["Tellus, bad link", "#64748b", MANY, (n) => ours(n, "--rtt", 100, "--loss", 0.05)],
  ["Tellus", "#0369a1", MANY, (n) => ours(n)],
  ["Tellus, 2 threads", "#15803d", MANY, (n) => ours(n, "--threads", 2)],
];

const scale = (value, [low, high], from, to) =>
  +(from + ((to - from) * Math.log(value / low)) / Math.log(high / low)).toFixed(1);
const x = (viewers) => scale(viewers, VIEWERS, PLOT.left, PLOT.right);
const y = (ms) => scale(ms, MILLISECONDS, PLOT.bottom, PLOT.top);

const text = (at, words, more = "") => `<text x="${at[0]}" y="${at[1]}" ${more}>${words}</text>`;
const rule = (from, to, style = 'stroke="#e2e8f0"') => `<path d="M${from}L${to}" ${style}/>`;

function* powersOfTen([low, high]) {
  for (let value = low; value <= high; value *= 10) yield value;
}

const parts = [`<rect width="${WIDTH}" height="${HEIGHT}" fill="#fff"/>`];
for (const viewers of powersOfTen(VIEWERS)) {
  parts.push(rule([x(viewers), PLOT.top], [x(viewers), PLOT.bottom]));
  parts.push(text([x(viewers), PLOT.bottom + 18], viewers.toLocaleString("en"), 'class="mid"'));
}
for (const ms of powersOfTen(MILLISECONDS)) {
  parts.push(rule([PLOT.left, y(ms)], [PLOT.right, y(ms)]));
  parts.push(text([PLOT.left - 8, y(ms) + 4], ms.toLocaleString("en"), 'text-anchor="end"'));
}
parts.push(
  rule([PLOT.left, y(50)], [PLOT.right, y(50)], 'stroke="#334155" stroke-dasharray="4 4"'),
  text([x(150), y(50) - 6], "all of a tick, at 20 a second"),
  text([PLOT.left, 24], "Milliseconds a tick, among 100,000 entities of which 20,000 move"),
  text([(PLOT.left + PLOT.right) / 2, HEIGHT - 12], "viewers", 'class="mid"'),
);
for (const [name, colour, counts, measure] of lines) {
  const times = counts.map(measure);
  const points = counts.map((viewers, i) => [x(viewers), y(times[i])]);
  parts.push(`<path d="M${points.join("L")}" fill="none" stroke="${colour}" stroke-width="2"/>`);
  for (const [i, [cx, cy]] of points.entries()) {
    const title = `<title>${counts[i]} viewers: ${times[i]} ms</title>`;
    parts.push(`<circle cx="${cx}" cy="${cy}" r="3" fill="${colour}">${title}</circle>`);
  }
  const [endX, endY] = points.at(-1);
  parts.push(text([endX + 10, endY + 4], name, `fill="${colour}"`));
}
console.log(`<svg xmlns="http://www.w3.org/2000/svg" viewBox="0 0 ${WIDTH} ${HEIGHT}" width="${WIDTH}"
font-family="sans-serif" font-size="13" fill="#334155">
<title>The time of a tick against the number of viewers</title>
<style>.mid{text-anchor:middle}</style>
${parts.join("\n")}
</svg>`);
