// The cellar's floor and walls, drawn from the map that its "room" entity carries.
/** @import { Room } from "../types.ts" */
import { Container, Graphics, Sprite } from "/tellus/pixi.js";
import { art, METRE } from "./art.js";

export const EARTH = "#211a1c";

const FLAGSTONES = ["#7a6c5f", "#74675b", "#807163", "#6f6358"];
const BRICKS = ["#5d5c66", "#666570", "#565560"];

/** @param {string | undefined} tile */
const isFloor = (tile) => tile !== undefined && !"#!".includes(tile);

/** The same for every player, and with no pattern to the eye.
 * @type {(colors: string[], x: number, y: number) => string} */
function pick(colors, x, y) {
  return colors[Math.floor(Math.abs(Math.sin(x * 12.9 + y * 78.2)) * 1000) % colors.length] ?? "";
}

/** @type {(ground: Graphics, x: number, y: number, shaded: boolean) => void} */
function drawFloor(ground, x, y, shaded) {
  ground.rect(x, y, METRE + 1, METRE + 1).fill("#62564d");
  ground.roundRect(x + 3, y + 3, METRE - 6, METRE - 6, 12).fill(pick(FLAGSTONES, x, y));
  if (shaded) {
    ground.rect(x, y, METRE, 18).fill("#00000030");
  }
}

/** @type {(ground: Graphics, x: number, y: number) => void} */
function drawBricks(ground, x, y) {
  ground.rect(x, y, METRE, METRE).fill("#3b3942");
  for (let course = 0; course < 4; course++) {
    let left = x;
    for (const width of course % 2 === 0 ? [50, 50] : [28, 44, 28]) {
      const top = y + 25 * course;
      ground.roundRect(left + 2, top + 2, width - 4, 21, 5).fill(pick(BRICKS, left, top));
      left += width;
    }
  }
}

export class Cellar extends Container {
  ground = new Graphics();
  /** @type {Sprite[]} */
  flames = [];

  /** @param {Room} room */
  constructor(room) {
    super();
    const { rows } = room.fields;
    const corner = room.newestPose();
    this.position.set(corner.x * METRE, corner.y * METRE);
    this.addChild(this.ground);
    for (const [row, tiles] of rows.entries()) {
      for (const [column, tile] of [...tiles].entries()) {
        const around = { above: rows[row - 1]?.[column], below: rows[row + 1]?.[column] };
        this.addTile(tile, column * METRE, row * METRE, around);
      }
    }
  }

  /** @type {(tile: string, x: number, y: number, around: Record<string, string | undefined>) => void} */
  addTile(tile, x, y, { above, below }) {
    if (isFloor(tile)) {
      drawFloor(this.ground, x, y, !isFloor(above));
    } else if (isFloor(below)) {
      drawBricks(this.ground, x, y);
    } else {
      this.ground.rect(x, y, METRE + 1, METRE + 1).fill("#38333b");
      this.ground.roundRect(x + 4, y + 4, METRE - 8, METRE - 8, 10).fill("#423d46");
    }
    if (tile === "o") {
      this.addChild(new Sprite({ texture: art.barrel, x: x + 50, y: y + 76 }));
    } else if (tile === "!") {
      this.addTorch(x + 50, y + 50);
    }
  }

  /** @type {(x: number, y: number) => void} */
  addTorch(x, y) {
    const flame = new Sprite({ texture: art.flame, x, y: y + 4 });
    const glow = new Sprite({ texture: art.glow, tint: "#ffb347", alpha: 0.36, scale: 3.6 });
    glow.position.set(x, y + 30);
    this.ground.roundRect(x - 5, y, 10, 34, 4).fill("#84592f");
    this.ground.roundRect(x - 10, y + 8, 20, 7, 3).fill("#2e2724");
    this.flames.push(flame);
    this.addChild(glow, flame);
  }

  /** @param {number} now */
  animate(now) {
    for (const flame of this.flames) {
      const flicker = Math.sin(now / 90 + flame.x) * Math.sin(now / 230);
      flame.scale.set(0.5 - 0.04 * flicker, 0.5 + 0.08 * flicker);
    }
  }
}
