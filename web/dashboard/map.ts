// The live map of a plane, and of what one player sees of it.
import { type Id, Refusal, read } from "./api.ts";
import { Camera, type Point } from "./camera.ts";
import { beginDrawing, colour, element, swatch, themed, whole } from "./dom.ts";
import { inspect, inspectedEntity } from "./inspector.ts";
import { readWalls, type Walls } from "./walls.ts";

type Dot = readonly [id: Id, kind: number, x: number, y: number];

interface Dots {
  readonly count: number;
  readonly entities: readonly Dot[]; // or a sample of them
}

interface Chart extends Dots {
  readonly plane: number;
  readonly planes: readonly string[];
  readonly kinds: readonly string[];
  readonly view?: Dots & { readonly eye: Point | null; readonly radius: number };
}

const PICK_PIXELS = 10;
const WALLS_MS = 15_000; // between fetches

const canvas = element<HTMLCanvasElement>("map");
const planes = element<HTMLSelectElement>("plane");
const camera = new Camera(canvas);

let chart: Chart | undefined;
let player: { readonly id: Id; readonly name: string } | undefined;
let walls: { plane: number; fetched: number; found: Walls | "none" | "too large" } | undefined;
let fitted = false;
let choices = 0; // counts them, so that the answer to an earlier one is ignored

const placeOf = (dot: Dot): Point => [dot[2], dot[3]];
const allDots = (): Dot[] => [...(chart?.entities ?? []), ...(chart?.view?.entities ?? [])];

const wallsOf = (plane: number): Walls | undefined =>
  walls?.plane === plane && typeof walls.found === "object" ? walls.found : undefined;

export const followed = (): Id | undefined => player?.id;

function choose(chosen: typeof player): void {
  player = chosen;
  choices++;
  fitted = false;
  camera.steered = false;
  planes.disabled = chosen !== undefined;
  element("unwatch").hidden = chosen === undefined;
}

export function follow(id: Id, name: string): void {
  choose({ id, name });
  element("world").scrollIntoView({ block: "nearest" });
}

// ---- Drawing

function drawDots(pen: CanvasRenderingContext2D, dots: readonly Dot[]): void {
  const size = dots.length > 1000 ? 3 : 5;
  for (const dot of dots) {
    const [x, y] = camera.toScreen(placeOf(dot));
    pen.fillStyle = colour(dot[1]);
    pen.fillRect(x - size / 2, y - size / 2, size, size);
  }
}

function drawRing(
  pen: CanvasRenderingContext2D,
  centre: Point,
  pixels: number,
  stroke: string,
): void {
  pen.strokeStyle = themed(stroke);
  pen.beginPath();
  pen.arc(...camera.toScreen(centre), pixels, 0, 2 * Math.PI);
  pen.stroke();
}

function draw(): void {
  const pen = beginDrawing(canvas);
  if (!chart) return;
  const solid = wallsOf(chart.plane);
  if (solid) {
    const { x, y, size, picture } = solid;
    const side = size * camera.scale;
    pen.imageSmoothingEnabled = side < 1;
    pen.drawImage(picture, ...camera.toScreen([x, y]), picture.width * side, picture.height * side);
  }
  pen.globalAlpha = chart.view ? 0.22 : 1;
  drawDots(pen, chart.entities);
  pen.globalAlpha = 1;
  drawDots(pen, chart.view?.entities ?? []);
  if (chart.view?.eye) drawRing(pen, chart.view.eye, chart.view.radius * camera.scale, "accent");
  const inspected = allDots().find(([id]) => String(id) === inspectedEntity());
  if (inspected) drawRing(pen, placeOf(inspected), 8, "text");
  pen.fillStyle = themed("dim");
  const [x, y] = camera.centre.map((coordinate) => coordinate.toFixed(1));
  pen.fillText(`${whole(canvas.clientWidth / camera.scale)} across, about ${x}, ${y}`, 6, 14);
}

function describe({ count, entities, view, kinds }: Chart): void {
  const sampled = entities.length < count ? `, of which ${whole(entities.length)} are drawn` : "";
  element("map-note").textContent = view
    ? `${player?.name} has been told of the ${whole(view.count)} bright ones`
    : `${whole(count)} entities${sampled}${walls?.found === "too large" ? "; the tiles are too many to draw" : ""}`;
  const present = [...new Set(allDots().map((dot) => dot[1]))].sort((a, b) => a - b);
  element("kinds").replaceChildren(
    ...present.map((kind) => swatch(colour(kind), kinds[kind] ?? "")),
  );
}

function cornersOf(solid: Walls | undefined): Point[] {
  if (!solid) return [];
  const { x, y, size, picture } = solid;
  return [
    [x, y],
    [x + size * picture.width, y + size * picture.height],
  ];
}

// A player's view is shown whole, unless all that there is lies well within it.
function aim({ view, entities, plane }: Chart): void {
  if (view?.eye && !fitted) {
    const [x, y] = view.eye;
    const furthest = Math.max(0, ...entities.map((dot) => Math.hypot(dot[2] - x, dot[3] - y)));
    const reach = Math.min(view.radius, furthest);
    camera.fit([
      [x - reach, y - reach],
      [x + reach, y + reach],
    ]);
  } else if (view?.eye && !camera.steered) {
    camera.centre = view.eye;
  } else if (!fitted) {
    camera.fit([...entities.map(placeOf), ...cornersOf(wallsOf(plane))]);
  }
  fitted ||= entities.length > 0 || wallsOf(plane) !== undefined;
}

// ---- Fetching

async function readChart(): Promise<Chart> {
  const box = fitted ? camera.box.map((side) => side.toFixed(3)).join() : undefined;
  try {
    return await read("map", { plane: planes.value || 0, player: player?.id, box });
  } catch (error) {
    if (!(error instanceof Refusal && error.status === 404)) throw error;
    return read("map"); // the server has started again, with fewer planes
  }
}

export async function refreshMap(): Promise<void> {
  const asked = choices;
  const fresh = await readChart();
  const stale =
    walls?.found !== "too large" && performance.now() - (walls?.fetched ?? 0) > WALLS_MS;
  if (walls?.plane !== fresh.plane || stale) {
    walls = { plane: fresh.plane, fetched: performance.now(), found: await readWalls(fresh.plane) };
  }
  if (asked !== choices) return;
  if (fresh.planes.join("\n") !== chart?.planes.join("\n")) {
    planes.replaceChildren(...fresh.planes.map((name, index) => new Option(name, String(index))));
  }
  if (planes.value !== String(fresh.plane)) planes.value = String(fresh.plane);
  chart = fresh;
  if (player && !fresh.view)
    choose(undefined); // it has left
  else aim(fresh);
  describe(fresh);
  draw();
}

camera.listen(draw, ([x, y]) => {
  const distances = allDots().map((dot) => {
    const [dotX, dotY] = camera.toScreen(placeOf(dot));
    return { id: dot[0], pixels: Math.hypot(dotX - x, dotY - y) };
  });
  const [nearest] = distances.sort((a, b) => a.pixels - b.pixels);
  if (nearest && nearest.pixels <= PICK_PIXELS) inspect("entity", nearest.id);
});
for (const id of ["fit", "unwatch"]) element(id).onclick = () => choose(undefined);
planes.onchange = () => choose(undefined);
