// Keeps time while an input is held, so that each tick's leaves as it falls due, and is guessed at
// before a frame is drawn.

const BEAT_MS = 4; // a browser's shortest

export class Metronome {
  readonly #beat: () => void;
  readonly #hidden: () => void;
  #timer: ReturnType<typeof setInterval> | undefined;
  #frame: number | undefined;

  /** A hidden tab's timers come seconds apart, so `hidden` is called for it to be stopped. */
  constructor(beat: () => void, hidden: () => void) {
    this.#beat = beat;
    this.#hidden = () => document.hidden && hidden();
  }

  /** Asks for each frame from now on. They are given in the order asked, so this leads the page. */
  followFrames(): void {
    this.#frame ??= globalThis.requestAnimationFrame?.(() => {
      this.#frame = undefined;
      this.followFrames();
      if (this.#timer !== undefined) {
        this.#beat();
      }
    });
  }

  run(running: boolean): void {
    if (running && this.#timer === undefined) {
      this.#timer = setInterval(this.#beat, BEAT_MS);
      globalThis.document?.addEventListener("visibilitychange", this.#hidden);
    } else if (!running) {
      clearInterval(this.#timer);
      this.#timer = undefined;
      globalThis.document?.removeEventListener("visibilitychange", this.#hidden);
    }
  }

  close(): void {
    this.run(false);
    if (this.#frame !== undefined) {
      cancelAnimationFrame(this.#frame);
    }
  }
}
