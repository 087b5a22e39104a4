// Where the pointer is on the factory, and the gesture that it is making.
/** @import { Highlight } from "./marks.js" */

/**
 * @typedef {{ x: number, y: number }} Point
 *
 * @typedef {object} Gesture From the press of a button to its release.
 * @property {(point: Point) => void} [move]
 * @property {(point: Point) => void} finish at the release, unless it was called off
 * @property {() => void} [end] last of all, either way
 * @property {(point: Point) => Highlight[]} [highlights] what it is about to touch
 */

export class Pointer {
  /** In CSS pixels, unless it is over a panel or outside the window.
   * @type {Point | undefined} */
  point;
  /** @type {Gesture | undefined} */
  gesture;

  /**
   * @param {HTMLElement} surface
   * @param {(button: number, point: Point) => Gesture} start
   */
  constructor(surface, start) {
    const track = (/** @type {PointerEvent} */ { x, y }) => {
      this.point = { x, y };
      return this.point;
    };
    surface.onpointerdown = (event) => {
      this.callOff();
      surface.setPointerCapture(event.pointerId);
      this.gesture = start(event.button, track(event));
    };
    surface.onpointermove = (event) => {
      const point = track(event);
      if (event.button >= 0) {
        this.callOff(); // a second button has gone down
      }
      this.gesture?.move?.(point);
    };
    surface.onpointerup = (event) => {
      this.gesture?.finish(track(event));
      this.callOff();
    };
    surface.onpointercancel = () => this.callOff();
    surface.onpointerleave = () => {
      this.point = undefined;
    };
    surface.oncontextmenu = (event) => event.preventDefault();
  }

  callOff() {
    this.gesture?.end?.();
    this.gesture = undefined;
  }
}
