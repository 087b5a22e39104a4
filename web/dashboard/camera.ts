// Which part of a plane a canvas shows. As on a screen, y grows downwards.

export type Point = readonly [x: number, y: number];

const CLICK_SLACK = 4; // pixels that the pointer may move
const SCALES = { least: 1e-5, most: 1e4 };

export class Camera {
  centre: Point = [0, 0];
  scale = 1; // pixels to a unit
  steered = false; // dragged by hand, so that it no longer follows anyone

  constructor(private readonly canvas: HTMLCanvasElement) {}

  toScreen([x, y]: Point): Point {
    return [
      (x - this.centre[0]) * this.scale + this.canvas.clientWidth / 2,
      (y - this.centre[1]) * this.scale + this.canvas.clientHeight / 2,
    ];
  }

  toWorld([x, y]: Point): Point {
    return [
      (x - this.canvas.clientWidth / 2) / this.scale + this.centre[0],
      (y - this.canvas.clientHeight / 2) / this.scale + this.centre[1],
    ];
  }

  /** The least x and y that it shows, then the greatest. */
  get box(): number[] {
    return [
      ...this.toWorld([0, 0]),
      ...this.toWorld([this.canvas.clientWidth, this.canvas.clientHeight]),
    ];
  }

  fit(points: readonly Point[]): void {
    if (points.length === 0) return;
    const span = (axis: 0 | 1) => {
      const all = points.map((point) => point[axis]);
      const [least, most] = [Math.min(...all), Math.max(...all)];
      return { middle: (least + most) / 2, size: Math.max(1.1 * (most - least), 10) };
    };
    const [across, down] = [span(0), span(1)];
    this.centre = [across.middle, down.middle];
    this.zoomTo(
      Math.min(this.canvas.clientWidth / across.size, this.canvas.clientHeight / down.size),
    );
  }

  private zoomTo(scale: number): void {
    this.scale = Math.min(Math.max(scale, SCALES.least), SCALES.most);
  }

  private keep(point: Point, under: Point): void {
    const now = this.toWorld(under);
    this.centre = [this.centre[0] + point[0] - now[0], this.centre[1] + point[1] - now[1]];
  }

  /** Dragging pans, and the wheel zooms. */
  listen(moved: () => void, clicked: (at: Point) => void): void {
    const place = (event: MouseEvent): Point => [event.offsetX, event.offsetY];
    let grip: { held: Point; from: Point; dragged: boolean } | undefined;
    this.canvas.onpointerdown = (event) => {
      this.canvas.setPointerCapture(event.pointerId);
      grip = { held: this.toWorld(place(event)), from: place(event), dragged: false };
    };
    this.canvas.onpointermove = (event) => {
      if (!grip) return;
      const [x, y] = place(event);
      grip.dragged ||= Math.hypot(x - grip.from[0], y - grip.from[1]) > CLICK_SLACK;
      if (!grip.dragged) return;
      this.keep(grip.held, [x, y]);
      this.steered = true;
      moved();
    };
    this.canvas.onpointerup = (event) => {
      if (grip && !grip.dragged) clicked(place(event));
      grip = undefined;
    };
    this.canvas.onpointercancel = () => {
      grip = undefined;
    };
    this.canvas.onwheel = (event) => {
      event.preventDefault();
      const held = this.toWorld(place(event));
      this.zoomTo(this.scale * (event.deltaY < 0 ? 1.25 : 0.8));
      this.keep(held, place(event));
      moved();
    };
  }
}
