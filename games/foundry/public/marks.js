// What is drawn over the factory for the player's sake: ghosts, brackets, the reach and notes.
/** @import { Figure } from "./figures.js" */
/** @import { Stamps } from "./stamps.js" */
/** @import { Placement } from "./structures.js" */
import { box, INK, oval, PAPER } from "./brush.js";
import { createFigure } from "./figures.js";
import { paintIcon } from "./icons.js";
import { AHEAD, tileKey, turn, typeOf } from "./structures.js";

/**
 * @typedef {Placement & { tone: keyof typeof TINTS }} Ghost
 * @typedef {{ x: number, y: number, width: number, height: number, bad?: boolean }} Highlight
 * @typedef {(x: number, y: number) => Figure | undefined} Finder
 */

const BAD = "#f0384a";
const GOLD = "#ffd35c";
const TINTS = { ready: "#7fdcff40", waiting: "#ffffff60", bad: `${BAD}80` };

/** A belt curves if nothing feeds it from behind, and one thing does from a side.
 * @type {(belt: Figure, find: Finder) => string} */
function bendOf({ x, y, direction }, find) {
  const [behind, left, right] = [0, 1, -1].map((quarters) => {
    const way = turn(direction, quarters);
    const other = find(x - AHEAD[way].x, y - AHEAD[way].y);
    const carries = other?.figures.speed !== undefined;
    return (
      carries &&
      other.direction === way &&
      (other.figures.handler !== "tunnel" || !!other.look.exit)
    );
  });
  return behind || left === right ? "straight" : left ? "left" : "right";
}

/** @type {(figure: Figure, visit: (key: number) => void) => void} */
export function eachTileOf({ x, y, width, height }, visit) {
  for (let down = 0; down < height; down++) {
    for (let across = 0; across < width; across++) {
      visit(tileKey(x + across, y + down));
    }
  }
}

/** @type {(stamps: Stamps, step: number, ghosts: Ghost[], opacity: number, findBuilt: Finder) => void} */
export function drawGhosts(stamps, step, ghosts, opacity, findBuilt) {
  /** @type {Map<number, Figure>} */
  const planned = new Map();
  const figures = ghosts.map(({ type, x, y, direction, exit, recipe, item, output }) => {
    const figure = createFigure({ type, exit, recipe, output, filter: item }, x, y, direction);
    eachTileOf(figure, (key) => planned.set(key, figure));
    return figure;
  });
  const { pen, scale } = stamps;
  pen.globalAlpha = opacity;
  for (const figure of figures) {
    if (figure.figures.handler === "belt") {
      figure.look.bend = bendOf(figure, (x, y) => planned.get(tileKey(x, y)) ?? findBuilt(x, y));
    }
    figure.floor(stamps, step);
  }
  for (const layer of /** @type {const} */ (["body", "overhead"])) {
    for (const figure of figures) {
      figure[layer](stamps, step);
    }
  }
  pen.globalAlpha = 1;
  for (const [index, { x, y, width, height }] of figures.entries()) {
    pen.fillStyle = TINTS[ghosts[index]?.tone ?? "bad"];
    pen.fillRect(x * scale + stamps.x, y * scale + stamps.y, width * scale, height * scale);
  }
  if (figures.length === 1 && figures[0] !== undefined) {
    drawWorkings(stamps, figures[0]);
  }
}

/** Shows where a structure takes and puts items, or how far a tunnel can go.
 * @type {(stamps: Stamps, figure: Figure) => void} */
export function drawWorkings(stamps, { type, look, quarter, centreX, centreY }) {
  const { handler, reach = 1, port } = typeOf(type);
  const arrow = (x = 0, y = 0) => `M${100 * x} ${100 * y - 17}l19 28h-38Z`;
  stamps.sketch(centreX, centreY, (brush) =>
    brush.turned(quarter, () => {
      if (port !== undefined) {
        brush.flat(GOLD, arrow(port.x, port.y));
      } else if (handler === "arm") {
        brush.flat(GOLD, arrow(0, -reach));
        brush.rod(GOLD, 6, oval(0, 100 * reach, 16));
      } else if (handler === "tunnel") {
        for (let tiles = 1; tiles <= reach; tiles++) {
          brush.flat(GOLD, oval(0, (look.exit ? 100 : -100) * tiles, tiles === reach ? 11 : 5));
        }
      }
    }),
  );
}

/** @type {(stamps: Stamps, highlight: Highlight) => void} */
export function drawHighlight(stamps, { x, y, width, height, bad }) {
  const [w, h] = [100 * width, 100 * height];
  const corners = `M0 26V0H26M${w - 26} 0H${w}V26M${w} ${h - 26}V${h}H${w - 26}M26 ${h}H0V${h - 26}`;
  stamps.sketch(x, y, (brush) => {
    brush.fill(bad ? `${BAD}30` : "#ffffff22", box(w / 2, h / 2, w / 2, h / 2));
    brush.rod(bad ? BAD : PAPER, 7, corners);
  });
}

/** @type {(stamps: Stamps, x: number, y: number, tiles: number) => void} */
export function drawReach(stamps, x, y, tiles) {
  stamps.sketch(x, y, (brush) => {
    const dash = (2 * Math.PI * 100 * tiles) / Math.ceil(8 * tiles) / 2;
    brush.pen.setLineDash([dash]);
    brush.line(`${INK}40`, 11, oval(0, 0, 100 * tiles));
    brush.line(`${PAPER}d0`, 6, oval(0, 0, 100 * tiles));
  });
}

/** Shades all that lies so many tiles or more from the origin, in x or in y.
 * @type {(stamps: Stamps, edge: number) => void} */
export function drawBeyond({ pen, scale, x, y }, edge) {
  const { width, height } = pen.canvas;
  const far = edge * scale;
  if (Math.max(x, y, width - x, height - y) > far) {
    const beyond = new Path2D();
    beyond.rect(0, 0, width, height);
    beyond.rect(x - far, y - far, 2 * far, 2 * far);
    pen.fillStyle = `${INK}90`;
    pen.fill(beyond, "evenodd");
  }
}

/** Words on a pill above a place, the same size at every zoom. `ratio` is the device's pixel ratio.
 * @type {(stamps: Stamps, ratio: number, x: number, y: number, text: string, color: string, item?: string) => void} */
export function drawTag(stamps, ratio, x, y, text, color, item) {
  const { pen, scale } = stamps;
  stamps.sketch(Math.round(x * scale) / scale, Math.round(y * scale) / scale, (brush) =>
    brush.placed(0, 0, (100 * ratio) / scale, () => {
      pen.font = "600 13px system-ui, sans-serif";
      const room = item === undefined ? 0 : 22;
      const half = Math.ceil((pen.measureText(text).width + room) / 2);
      brush.fill(color, box(0, -11, half + 8, 11, 11));
      pen.fillStyle = PAPER;
      pen.fillText(text, room - half, -6);
      if (item !== undefined) {
        brush.placed(7 - half, -11, 0.2, () => paintIcon(brush, item));
      }
    }),
  );
}
