// Every picture in the meadow, painted once. Units are hundredths of a metre, y grows downwards,
// and the origin is the point at which the thing stands.
import { CanvasSource, Texture } from "/tellus/pixi.js";

/** Units of the scene in a metre. */
export const METRE = 100;

const SHADOW = "#1e40142e";
const TUNICS = [
  "#e0564a",
  "#3f83d6",
  "#f0a830",
  "#9561cf",
  "#21a7a0",
  "#e873a8",
  "#5563c9",
  "#f07b3a",
];
const HAIR = ["#53341f", "#e8c35a", "#2e2724", "#b5532a"];
const SKIN = ["#f6d0a6", "#d9a273", "#9c6a45"];

class Brush {
  /** @param {CanvasRenderingContext2D} context */
  constructor(context) {
    this.context = context;
  }

  /** @type {(color: string, x: number, y: number, width: number, height?: number, tilt?: number) => void} */
  oval(color, x, y, width, height = width, tilt = 0) {
    this.context.fillStyle = color;
    this.context.beginPath();
    this.context.ellipse(x, y, width, height, tilt, 0, 2 * Math.PI);
    this.context.fill();
  }

  /** @type {(color: string, width: number, ...points: [number, number][]) => void} */
  line(color, width, ...points) {
    Object.assign(this.context, {
      strokeStyle: color,
      lineWidth: width,
      lineCap: "round",
      lineJoin: "round",
    });
    this.context.beginPath();
    for (const [x, y] of points) {
      this.context.lineTo(x, y);
    }
    this.context.stroke();
  }

  /** @type {(color: string, x: number, y: number, width: number, height: number, radii?: number | number[]) => void} */
  box(color, x, y, width, height, radii = 0) {
    this.context.fillStyle = color;
    this.context.beginPath();
    this.context.roundRect(x, y, width, height, radii);
    this.context.fill();
  }

  /** A filled outline with soft corners.
   * @type {(color: string, ...points: [number, number][]) => void} */
  shape(color, ...points) {
    this.line(color, 8, ...points, ...points.slice(0, 1));
    this.context.fillStyle = color;
    this.context.fill();
  }
}

/**
 * Paints within `side` of the origin to left and right, `above` it and `below` it.
 * @type {(side: number, above: number, below: number, draw: (brush: Brush) => void) => Texture}
 */
function paint(side, above, below, draw) {
  const canvas = Object.assign(document.createElement("canvas"), {
    width: 2 * side,
    height: above + below,
  });
  const context = /** @type {CanvasRenderingContext2D} */ (canvas.getContext("2d"));
  context.translate(side, above);
  draw(new Brush(context));
  return new Texture({
    source: new CanvasSource({ resource: canvas }),
    defaultAnchor: { x: 0.5, y: above / (above + below) },
  });
}

/** @type {(brush: Brush, height: number) => void} */
function trunk(brush, height) {
  brush.shape("#84592f", [-19, 0], [-11, -22], [-10, -height], [10, -height], [11, -22], [19, 0]);
  brush.line("#6b4525", 6, [8, -height], [8, -22], [15, 0]);
}

/** @type {(brush: Brush, dark: string, middle: string, light: string) => void} */
function roundTree(brush, dark, middle, light) {
  brush.oval(SHADOW, 8, 0, 88, 30);
  trunk(brush, 100);
  /** @type {[number, number, number][]} */
  const clumps = [
    [-54, -120, 48],
    [54, -122, 48],
    [0, -112, 50],
    [-32, -176, 50],
    [34, -178, 48],
    [0, -200, 44],
  ];
  for (const [x, y, size] of clumps) {
    brush.oval(dark, x, y, size);
  }
  for (const [x, y, size] of clumps) {
    brush.oval(middle, x * 0.92 - 4, y * 0.94 - 19, size * 0.84);
  }
  brush.oval(light, -18, -204, 24, 19, -0.4);
  brush.oval(light, -48, -176, 17, 14, -0.6);
  brush.oval(light, 30, -168, 11, 8);
}

/** @param {Brush} brush */
function appleTree(brush) {
  roundTree(brush, "#4c9440", "#69b14c", "#8fcb62");
  for (let apple = 0; apple < 8; apple++) {
    const reach = 26 + 7 * apple;
    const x = reach * Math.cos(apple * 2.4);
    const y = reach * 0.8 * Math.sin(apple * 2.4) - 150;
    brush.oval("#e0443a", x, y, 9);
    brush.oval("#ffb4a0", x - 3, y - 3, 2.5);
  }
}

/** @param {Brush} brush */
function pine(brush) {
  brush.oval(SHADOW, 6, 0, 72, 25);
  trunk(brush, 60);
  for (let tier = 0; tier < 4; tier++) {
    const base = -50 - 48 * tier;
    const half = 80 - 15 * tier;
    brush.shape("#24684a", [-half, base], [0, base - 84], [half, base], [0, base + 12]);
    brush.shape("#368459", [-half, base], [0, base - 84], [half / 6, base + 3], [-6, base + 5]);
  }
}

/** @param {Brush} brush */
function stump(brush) {
  brush.oval(SHADOW, 3, 2, 34, 12);
  trunk(brush, 24);
  brush.oval("#ecd09a", 0, -26, 15, 8);
  brush.oval("#d2ab6e", 0, -26, 7, 3.5);
}

/** Heroes and animals are painted facing right, and without the legs that move.
 * @type {(brush: Brush, tunic: string, look: number) => void} */
function hero(brush, tunic, look) {
  const skin = SKIN[look % SKIN.length] ?? "";
  const hair = HAIR[look % HAIR.length] ?? "";
  brush.shape(tunic, [-18, -24], [-12, -60], [12, -60], [18, -24]);
  brush.line("#5b3b22", 6, [-17, -35], [17, -35]);
  brush.oval("#ffe08a", 5, -35, 4);
  brush.oval(hair, -2, -86, 26, 25);
  brush.oval(skin, 5, -80, 20, 19);
  brush.oval(hair, 2, -99, 21, 10, 0.1);
  brush.oval("#33261f", 5, -81, 2.6, 3.6);
  brush.oval("#33261f", 18, -81, 2.6, 3.6);
  brush.oval("#f0806e66", -1, -73, 4.5, 3);
  brush.oval(skin, -15, -42, 6);
}

/** @param {Brush} brush */
function axe(brush) {
  brush.line("#8a5c33", 6, [0, 8], [0, -44]);
  brush.shape("#b9c4cc", [0, -42], [16, -47], [16, -29], [0, -35]);
  brush.line("#f3f7f9", 3, [19, -48], [19, -28]);
}

/** @param {Brush} brush */
function sheep(brush) {
  for (let curl = 0; curl < 9; curl++) {
    brush.oval("#e2ddd0", 30 * Math.cos(curl * 0.7), 16 * Math.sin(curl * 0.7) - 42, 16);
  }
  for (let curl = 0; curl < 9; curl++) {
    brush.oval("#fffdf5", 27 * Math.cos(curl * 0.7), 12 * Math.sin(curl * 0.7) - 48, 15);
  }
  brush.oval("#4d4642", 43, -50, 16, 13, 0.5);
  brush.oval("#4d4642", 29, -54, 9, 5, -0.6);
  brush.oval("#fffdf5", 38, -64, 11, 8);
  brush.oval("#ffffff", 47, -53, 2.6);
}

/** @param {Brush} brush */
function rabbit(brush) {
  brush.oval("#fffdf5", -20, -15, 7);
  brush.oval("#b58a5e", -2, -15, 19, 15);
  brush.oval("#9c734b", 8, -47, 4.5, 14, -0.35);
  brush.oval("#c49a6c", 16, -48, 4.5, 14, 0.05);
  brush.oval("#c49a6c", 16, -27, 12, 10.5, 0.3);
  brush.oval("#33261f", 20, -29, 2.2);
  brush.oval("#f0a0a0", 27, -24, 2.2);
}

/** @param {Brush} brush */
function hearth(brush) {
  brush.oval("#54432f", 0, 0, 46, 24);
  for (let stone = 0; stone < 10; stone++) {
    const x = 52 * Math.cos(stone * 0.628);
    const y = 27 * Math.sin(stone * 0.628);
    brush.oval("#7f858a", x, y, 14, 10);
    brush.oval("#a9afb2", x - 2, y - 3, 11, 7);
  }
  brush.line("#6b4525", 13, [-28, 6], [26, -10]);
  brush.line("#84592f", 13, [-26, -10], [28, 6]);
}

/** @param {Brush} brush */
function flame(brush) {
  for (const [layer, color] of ["#f0642a", "#ffa531", "#ffe98a"].entries()) {
    const size = 26 - 8 * layer;
    const middle = -size * 0.85;
    brush.oval(color, 0, middle, size, size * 0.85);
    brush.shape(color, [4 - size, middle - 4], [3, -size * 2.9], [size - 4, middle - 4]);
  }
}

/** @type {(brush: Brush, open: boolean) => void} */
function chest(brush, open) {
  const lidTop = open ? -104 : -74;
  brush.oval(SHADOW, 4, 2, 62, 17);
  brush.box("#84592f", -48, -44, 96, 50, 6);
  brush.line("#6b4525", 3, [-45, -26], [45, -26]);
  brush.line("#6b4525", 3, [-45, -10], [45, -10]);
  brush.box("#a9733d", -50, lidTop, 100, open ? 44 : 36, [20, 20, 3, 3]);
  if (open) {
    brush.box("#6b4525", -42, -97, 84, 35, [14, 14, 0, 0]);
    brush.box("#c48d4f", -50, -64, 100, 26, 4);
    brush.box("#33261f", -43, -59, 86, 16, 3);
  } else {
    brush.line("#c48d4f", 5, [-34, -65], [34, -65]);
  }
  for (const x of [-36, 26]) {
    brush.box("#e0ac45", x, open ? -38 : lidTop, 10, open ? 44 : 80, 2);
  }
  brush.box("#ffe08a", -8, open ? -110 : -47, 16, open ? 13 : 20, 4);
  brush.oval("#54432f", 0, open ? -104 : -37, 3);
}

/** @type {(brush: Brush, base: number) => void} */
function arch(brush, base) {
  brush.box("#7f858a", -56, base - 128, 112, 128, [56, 56, 4, 4]);
  for (let stone = 0; stone < 7; stone++) {
    const angle = (Math.PI * stone) / 6;
    brush.oval("#a9afb2", 47 * Math.cos(angle), base - 72 - 47 * Math.sin(angle), 8, 11, -angle);
  }
  for (const x of [-55, 39]) {
    brush.box("#a9afb2", x, base - 56, 16, 24, 6);
    brush.box("#a9afb2", x, base - 28, 16, 25, 6);
  }
}

/** A door in a grassy mound.
 * @param {Brush} brush */
function cellarDoor(brush) {
  brush.oval(SHADOW, 6, -4, 122, 26);
  brush.box("#5c9a42", -110, -152, 220, 152, [110, 110, 14, 14]);
  brush.box("#72b04f", -104, -150, 192, 128, [104, 100, 40, 30]);
  brush.oval("#8fcb62", -52, -120, 24, 11, -0.7);
  brush.oval("#cdb884", 0, 4, 56, 15);
  arch(brush, 0);
  brush.box("#a9733d", -37, -109, 74, 109, [37, 37, 0, 0]);
  for (const x of [-18, 0, 18]) {
    brush.line("#84592f", 3, [x, -102], [x, -2]);
  }
  brush.line("#4d4642", 6, [-34, -76], [-4, -76]);
  brush.line("#4d4642", 6, [-34, -24], [-4, -24]);
  brush.oval("#ffe08a", 25, -50, 5.5);
}

/** A dark mouth in a heap of rocks.
 * @param {Brush} brush */
function cave(brush) {
  brush.oval(SHADOW, 6, -4, 126, 26);
  brush.shape("#6f7780", [-116, -4], [-98, -92], [-44, -156], [36, -164], [96, -104], [118, -4]);
  brush.shape("#8d969e", [-104, -40], [-90, -92], [-42, -150], [30, -157], [62, -122], [-30, -104]);
  brush.oval("#72b04f", -22, -154, 38, 10, -0.1);
  brush.oval("#cdb884", 0, 4, 56, 15);
  brush.box("#14161f", -42, -104, 84, 104, [42, 42, 0, 0]);
  brush.oval("#7be3f0", 12, -40, 3);
  brush.oval("#7be3f0", -16, -22, 2);
  brush.oval("#a3abb2", -84, -12, 26, 17);
  brush.oval("#858e96", 88, -10, 21, 14);
}

/** @param {Brush} brush */
function gem(brush) {
  brush.shape("#2fb5d1", [0, -4], [-21, -32], [-11, -46], [11, -46], [21, -32]);
  brush.shape("#9af0fa", [-14, -34], [-8, -42], [8, -42], [14, -34]);
  brush.line("#ffffff", 3, [-8, -26], [-3, -17]);
}

/** They rise into the wall behind the tile on which they stand.
 * @param {Brush} brush */
function stairs(brush) {
  brush.oval("#fff3c426", 0, -14, 70, 36);
  arch(brush, -44);
  brush.box("#d9f1fa", -37, -153, 74, 109, [37, 37, 0, 0]);
  brush.box("#a3d474", -37, -118, 74, 20);
  for (let tread = 0; tread < 5; tread++) {
    const half = 37 + 2 * tread;
    brush.box("#8d8578", -half, 16 * tread - 102, 2 * half, 17, 2);
    brush.box("#ddd2b8", -half, 16 * tread - 102, 2 * half, 9, 2);
  }
}

/** @type {(brush: Brush, color: string) => void} */
function flower(brush, color) {
  brush.line("#5c9a42", 3, [0, 0], [1, -16]);
  for (let petal = 0; petal < 5; petal++) {
    brush.oval(color, 1 + 6 * Math.cos(petal * 1.257), 6 * Math.sin(petal * 1.257) - 20, 4.4);
  }
  brush.oval("#f5b52e", 1, -20, 3.4);
}

/** @type {(brush: Brush, color: string) => void} */
function tuft(brush, color) {
  brush.line(color, 4, [-6, 0], [-12, -13]);
  brush.line(color, 4, [0, 0], [0, -19]);
  brush.line(color, 4, [6, 0], [12, -14]);
}

/** @param {Brush} brush */
function pebble(brush) {
  brush.oval("#8c9590", 0, -5, 13, 9);
  brush.oval("#b4bcb5", -2, -8, 10, 6);
}

/** @param {Brush} brush */
function glow(brush) {
  const fade = brush.context.createRadialGradient(0, 0, 0, 0, 0, 64);
  fade.addColorStop(0, "#ffffff");
  fade.addColorStop(1, "#ffffff00");
  brush.context.fillStyle = fade;
  brush.context.fillRect(-64, -64, 128, 128);
}

const tufts = ["#6ba647", "#a3d474"].map((color) =>
  paint(16, 24, 4, (brush) => tuft(brush, color)),
);

export const art = {
  oak: paint(106, 248, 34, (brush) => roundTree(brush, "#2f7a3f", "#459850", "#68b560")),
  apple: paint(106, 248, 34, appleTree),
  pine: paint(88, 286, 30, pine),
  stump: paint(40, 38, 16, stump),
  chip: paint(8, 4, 4, (brush) => brush.box("#ecd09a", -7, -3, 14, 6, 2)),
  heroes: TUNICS.map((tunic, look) => paint(32, 116, 2, (brush) => hero(brush, tunic, look))),
  axe: paint(24, 54, 14, axe),
  leg: paint(8, 6, 28, (brush) => brush.line("#4d3f38", 10, [0, 0], [0, 20])),
  sheep: paint(62, 80, 2, sheep),
  rabbit: paint(32, 64, 2, rabbit),
  shadow: paint(34, 14, 14, (brush) => brush.oval(SHADOW, 0, 0, 32, 12)),
  hearth: paint(70, 42, 42, hearth),
  closedChest: paint(70, 114, 22, (brush) => chest(brush, false)),
  openChest: paint(70, 114, 22, (brush) => chest(brush, true)),
  doors: { down: paint(130, 156, 24, cellarDoor), up: paint(72, 176, 24, stairs) },
  cave: paint(136, 172, 24, cave),
  gem: paint(28, 52, 2, gem),
  flame: paint(32, 84, 4, flame),
  glow: paint(64, 64, 64, glow),
  pebble: paint(16, 18, 6, pebble),
  tufts,
  flowers: ["#ffffff", "#ffd9e8", "#fff08a", "#b9c8ff"].map((color) =>
    paint(14, 34, 4, (brush) => flower(brush, color)),
  ),
};
