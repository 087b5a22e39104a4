// Strokes on a canvas whose unit is the metre.
/** @import { Point } from "../types.ts" */
import { NIGHT } from "./palette.js";

/** @typedef {CanvasRenderingContext2D} Pen */

export const TURN = 2 * Math.PI;
export const ORIGIN = { x: 0, y: 0 };

/** @param {number} degrees */
export const radians = (degrees) => (degrees * TURN) / 360;

/** @type {(from: Point, angle: number, distance: number) => Point} */
export const toward = ({ x, y }, angle, distance) => ({
  x: x + distance * Math.cos(angle),
  y: y + distance * Math.sin(angle),
});

/** @type {(pen: Pen, centre: Point, radius: number, color: string) => void} */
export function disc(pen, { x, y }, radius, color) {
  pen.beginPath();
  pen.arc(x, y, radius, 0, TURN);
  pen.fillStyle = color;
  pen.fill();
}

/** A circle, or `part` of one from the top.
 * @type {(pen: Pen, centre: Point, radius: number, color: string, width: number, part?: number) => void} */
export function ring(pen, { x, y }, radius, color, width, part = 1) {
  pen.beginPath();
  pen.arc(x, y, radius, -TURN / 4, (part - 1 / 4) * TURN);
  pen.strokeStyle = color;
  pen.lineWidth = width;
  pen.stroke();
}

/** @type {(pen: Pen, from: Point, to: Point, color: string, width: number) => void} */
export function line(pen, from, to, color, width) {
  pen.beginPath();
  pen.moveTo(from.x, from.y);
  pen.lineTo(to.x, to.y);
  pen.strokeStyle = color;
  pen.lineWidth = width;
  pen.stroke();
}

/** @type {(pen: Pen, text: string, centre: Point, height: number, color: string) => void} */
export function label(pen, text, { x, y }, height, color) {
  // Browsers set a font of under a pixel badly, whatever the transform.
  const pixels = 20;
  pen.save();
  pen.translate(x, y);
  pen.scale(height / pixels, height / pixels);
  pen.font = `bold ${pixels}px system-ui, sans-serif`;
  pen.textAlign = "center";
  pen.lineJoin = "round";
  pen.lineWidth = 4;
  pen.strokeStyle = NIGHT;
  pen.strokeText(text, 0, 0);
  pen.fillStyle = color;
  pen.fillText(text, 0, 0);
  pen.restore();
}
