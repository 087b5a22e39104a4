// Pan and zoom.
/** @import { Camera } from "./camera.js" */
/** @import { Game } from "./game.js" */
/** @import { Gesture, Point } from "./pointer.js" */
/** @import { Scene } from "./scene.js" */
import { onKey } from "./keys.js";

const SLACK = 6; // CSS pixels by which a click may stray before it is a drag
const PIXELS_A_LINE = 30;
const ZOOM_A_PIXEL = 0.0015;
const ZOOM_A_KEY = 1.25;
const BY_THE_HUB = 6; // tiles
const OPENING_VIEW = { x: -3, y: -1.5 };

/** Drags the plane, or calls `click` if the pointer stays where it was pressed.
 * @type {(camera: Camera, from: Point, click?: () => void) => Gesture} */
export function startPanning(camera, from, click) {
  let last = from;
  return {
    move(point) {
      if (last !== from || Math.hypot(point.x - from.x, point.y - from.y) > SLACK) {
        camera.pan(point.x - last.x, point.y - last.y);
        last = point;
      }
    },
    finish: () => last === from && click?.(),
  };
}

/** A hero who appears by the hub is shown the factory round it, until the first step.
 * @param {Game} game */
export function openOnHub({ client, scene }) {
  let isFirst = true;
  client.on("enter", (entity) => {
    if (entity.kind === "hero" && entity.owned && isFirst) {
      const { x, y } = entity.newestPose();
      isFirst = false;
      if (Math.hypot(x, y) < BY_THE_HUB) {
        scene.camera.lookAt(OPENING_VIEW);
      }
    }
  });
}

/** @param {Scene} scene */
export function listenForZoom({ canvas, camera }) {
  const zoom = (/** @type {WheelEvent} */ event) => {
    event.preventDefault();
    const pixels = event.deltaY * (event.deltaMode === event.DOM_DELTA_PIXEL ? 1 : PIXELS_A_LINE);
    camera.zoomBy(Math.exp(-pixels * ZOOM_A_PIXEL), event);
  };
  canvas.addEventListener("wheel", zoom, { passive: false });
  onKey("Equal", () => camera.zoomBy(ZOOM_A_KEY));
  onKey("Minus", () => camera.zoomBy(1 / ZOOM_A_KEY));
  onKey("Space", () => camera.follow());
}
