// Draws rates against time, with the present at the right.
import { icon } from "./icons.js";

/** @typedef {{ item: string, values: readonly number[], color: string }} Curve */

const ROWS = 4;
const COLUMN = 12; // values between two labels
const ICON = 18;
const MARGIN = { left: 48, top: 30, right: 32, bottom: 26 };

/** The least of 1, 2, 5, 10, 20 and so on that is no less than a value.
 * @param {number} value */
function roundUp(value) {
  const power = 10 ** Math.floor(Math.log10(Math.max(value, 1)));
  return power * ([1, 2, 5].find((factor) => factor * power >= value) ?? 10);
}

/** `seconds` is the time from one value to the next.
 * @type {(canvas: HTMLCanvasElement, curves: readonly Curve[], seconds: number) => void} */
export function drawGraph(canvas, curves, seconds) {
  const { clientWidth: width, clientHeight: height } = canvas;
  const ratio = Math.max(devicePixelRatio, 2);
  Object.assign(canvas, { width: width * ratio, height: height * ratio });
  const pen = /** @type {CanvasRenderingContext2D} */ (canvas.getContext("2d"));
  const step = roundUp(Math.max(...curves.flatMap(({ values }) => values), 1) / ROWS);
  const span =
    COLUMN * Math.ceil(Math.max(...curves.map(({ values }) => values.length), 1) / COLUMN);
  const [across, down] = [width - MARGIN.left - MARGIN.right, height - MARGIN.top - MARGIN.bottom];
  const xOf = (/** @type {number} */ age) => MARGIN.left + across * (1 - age / span);
  const yOf = (/** @type {number} */ value) => MARGIN.top + down * (1 - value / (ROWS * step));

  pen.scale(ratio, ratio);
  Object.assign(pen, { font: "11px system-ui, sans-serif", fillStyle: "#b4bcd0" });
  pen.fillText(curves.length > 0 ? "Items a minute" : "Nothing yet", 10, 17);
  Object.assign(pen, { strokeStyle: "#ffffff1c", textAlign: "right" });
  for (let value = 0; value <= ROWS * step; value += step) {
    pen.strokeRect(MARGIN.left, yOf(value), across, 0);
    pen.fillText(String(value), MARGIN.left - 8, yOf(value) + 4);
  }
  pen.textAlign = "center";
  for (let age = 0; age <= span; age += COLUMN) {
    pen.fillText(age === 0 ? "now" : `−${(age * seconds) / 60} min`, xOf(age), height - 8);
  }

  Object.assign(pen, { lineWidth: 2, lineJoin: "round", lineCap: "round" });
  for (const { item, values, color } of curves) {
    pen.beginPath();
    for (const [index, value] of values.entries()) {
      pen.lineTo(xOf(values.length - 1 - index), yOf(value));
    }
    pen.strokeStyle = color;
    pen.stroke();
    pen.drawImage(icon(item, ICON), xOf(0) + 4, yOf(values.at(-1) ?? 0) - ICON / 2, ICON, ICON);
  }
}
