// The pictures of heroes, bolts and pickups. Each is drawn about the origin.
/** @import { Bolt, Buff, Gift, Hero, Pickup } from "../types.ts" */
/** @import { Pen } from "./brush.js" */
/** @import { Game } from "./game.js" */
import { disc, label, line, ORIGIN, radians, ring, TURN, toward } from "./brush.js";
import { colorOf, DANGER, NIGHT, TINTS } from "./palette.js";

const BODY = 0.45;
const LONGEST_NAME = 14;

/** @type {(pen: Pen, color: string, angle: number, robot: boolean) => void} */
function drawBody(pen, color, angle, robot) {
  pen.save();
  pen.rotate(angle);
  pen.fillStyle = "#dfe6f7";
  pen.fillRect(0.2, -0.09, 0.55, 0.18);
  pen.beginPath();
  pen.roundRect(-BODY, -BODY, 2 * BODY, 2 * BODY, robot ? 0.26 : BODY);
  pen.fillStyle = color;
  pen.fill();
  pen.strokeStyle = NIGHT;
  pen.lineWidth = 0.06;
  pen.stroke();
  line(pen, { x: 0.17, y: -0.16 }, { x: 0.17, y: 0.16 }, NIGHT, 0.2);
  pen.restore();
}

/** @type {(pen: Pen, has: (buff: Buff) => boolean, now: number) => void} */
function drawAuras(pen, has, now) {
  if (has("power")) disc(pen, ORIGIN, 0.8 + 0.07 * Math.sin(now / 70), `${TINTS.power}70`);
  if (has("chill")) disc(pen, ORIGIN, 0.7, `${TINTS.chill}80`);
  if (has("shield")) ring(pen, ORIGIN, 0.8, `${TINTS.shield}c0`, 0.06);
  if (has("haste")) {
    for (const third of [0, 1, 2]) {
      disc(pen, toward(ORIGIN, now / 110 + (third * TURN) / 3, 0.68), 0.1, TINTS.haste);
    }
  }
}

/** @type {(pen: Pen, health: number) => void} */
function drawHealth(pen, health) {
  const left = { x: -0.5, y: -0.85 };
  line(pen, left, toward(left, 0, 1), NIGHT, 0.2);
  line(pen, left, toward(left, 0, health / 100), health > 40 ? TINTS.health : DANGER, 0.12);
}

/** @type {(pen: Pen, game: Game, hero: Hero, look: { facing: number, struck: boolean }, now: number) => void} */
export function drawHero(pen, game, hero, { facing, struck }, now) {
  const fighter = game.fighter(hero.fields.fighter);
  const has = (/** @type {Buff} */ buff) => game.buffLeft(hero, buff, now) > 0;
  const color = colorOf(fighter);
  if (hero.owned) {
    disc(pen, ORIGIN, 1, `${color}22`);
    ring(pen, ORIGIN, 1, has("stealth") ? TINTS.stealth : `${color}66`, 0.04);
  }
  pen.globalAlpha = has("stealth") ? 0.35 : 1;
  drawAuras(pen, has, now);
  drawBody(pen, struck ? "#fff" : color, radians(facing), fighter?.fields.robot ?? false);
  drawHealth(pen, hero.fields.health);
  const name = hero.owned
    ? "You"
    : [...(fighter?.fields.name ?? "")].slice(0, LONGEST_NAME).join("");
  label(pen, name, { x: 0, y: -1.1 }, 0.42, hero.owned ? "#fff" : color);
}

/** @type {(pen: Pen, game: Game, bolt: Bolt, facing: number, now: number) => void} */
export function drawBolt(pen, game, bolt, facing, now) {
  const color = colorOf(game.fighter(bolt.fields.fighter));
  const backwards = radians(facing + 180);
  const tail = Math.min(bolt.elapsed(now) * 10, 1.5);
  line(pen, ORIGIN, toward(ORIGIN, backwards, tail), `${color}50`, 0.24);
  disc(pen, ORIGIN, 0.42, `${TINTS.bolt}50`);
  disc(pen, ORIGIN, 0.26, TINTS.bolt);
  disc(pen, ORIGIN, 0.14, "#fff");
}

/** @type {Record<Gift, Path2D>} */
const EMBLEMS = {
  health: new Path2D("M-.1-.3h.2v.2h.2v.2h-.2v.2h-.2v-.2h-.2v-.2h.2z"),
  haste: new Path2D("M.12-.36-.22.06h.18l-.08.3.34-.42h-.18z"),
  power: new Path2D("M0-.36.1-.1.36 0 .1.1 0 .36-.1.1-.36 0-.1-.1z"),
};

/** @type {(pen: Pen, game: Game, pickup: Pickup, now: number) => void} */
export function drawPickup(pen, game, pickup, now) {
  const { gift, ready } = pickup.fields;
  const wait = game.secondsUntil(ready, now);
  if (wait > 0) {
    pen.globalAlpha = 0.25;
  } else {
    disc(pen, ORIGIN, 0.62 + 0.05 * Math.sin(now / 200), `${TINTS[gift]}30`);
  }
  ring(pen, ORIGIN, 0.48, TINTS[gift], 0.05, Math.max(1 - wait / game.rules.pickup_seconds, 0));
  pen.fillStyle = TINTS[gift];
  pen.fill(EMBLEMS[gift]);
}
