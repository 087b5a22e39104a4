// Which part of the plane the window shows. It never shows the edge of what the player is told of.

const USUAL_ZOOM = 36; // CSS pixels in a tile
const CLOSEST_ZOOM = 110;
const FURTHEST_ZOOM = 12;
const UNSURE = 20; // tiles inside the view's edge, where a line may be out of view and its belts not
const RETURN_MS = 90; // in which the camera comes most of the way back to the hero

export class Camera {
  x = 0;
  y = 0;
  zoom = USUAL_ZOOM;
  following = true;

  #width = 1;
  #height = 1;
  #range = Number.POSITIVE_INFINITY;
  #hero = { x: 0, y: 0 };
  #aimed = 0;

  follow() {
    this.following = true;
  }

  /** @param {{ x: number, y: number }} place */
  lookAt({ x, y }) {
    this.following = false;
    this.x = x;
    this.y = y;
  }

  /** Drags the plane by so many CSS pixels, and stops following.
   * @type {(dx: number, dy: number) => void} */
  pan(dx, dy) {
    this.following = false;
    this.x -= dx / this.zoom;
    this.y -= dy / this.zoom;
    this.#confine();
  }

  /** Unless it is following the hero, what lies under `point` stays there.
   * @type {(factor: number, point?: { x: number, y: number }) => void} */
  zoomBy(factor, point) {
    const before = this.zoom;
    this.zoom = this.#allowed(before * factor);
    if (point !== undefined && !this.following) {
      this.x += (point.x - this.#width / 2) * (1 / before - 1 / this.zoom);
      this.y += (point.y - this.#height / 2) * (1 / before - 1 / this.zoom);
    }
    this.#confine();
  }

  /** For the scene, before each frame.
   * @type {(now: number, width: number, height: number, viewRadius: number, hero?: { x: number, y: number }) => void} */
  aim(now, width, height, viewRadius, hero = this.#hero) {
    this.#width = width;
    this.#height = height;
    this.#range = Math.max(viewRadius - UNSURE, viewRadius / 2);
    this.zoom = this.#allowed(this.zoom);
    if (this.following) {
      const left = Math.exp(Math.min(this.#aimed - now, 0) / RETURN_MS);
      this.x = hero.x + (this.x - this.#hero.x) * left;
      this.y = hero.y + (this.y - this.#hero.y) * left;
    }
    this.#hero.x = hero.x;
    this.#hero.y = hero.y;
    this.#aimed = now;
    this.#confine();
  }

  get #halfDiagonal() {
    return Math.hypot(this.#width, this.#height) / 2;
  }

  /** @param {number} zoom */
  #allowed(zoom) {
    return Math.max(Math.min(zoom, CLOSEST_ZOOM), FURTHEST_ZOOM, this.#halfDiagonal / this.#range);
  }

  #confine() {
    const leash = Math.max(this.#range - this.#halfDiagonal / this.zoom, 0);
    const [dx, dy] = [this.x - this.#hero.x, this.y - this.#hero.y];
    const away = Math.hypot(dx, dy);
    if (away > leash) {
      this.x = this.#hero.x + (dx * leash) / away;
      this.y = this.#hero.y + (dy * leash) / away;
    }
  }
}
