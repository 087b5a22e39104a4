// One WebSocket after another: dials, notices a loss, and waits its turn to dial again.
import type { Route } from "./core.ts";
import { Loss, type Tokens, takeToken } from "./join.ts";
import { Simulator } from "./simulator.ts";
import type { Conditions } from "./types.ts";

export interface TransportListener {
  /** Packets may be sent: at once when a socket opens, and then at intervals. */
  writable(): void;
  received(packet: Uint8Array): void;

  /** Where to dial, and how long to bear with it. */
  route(): Route;

  /** Nothing more happens until `redial`. */
  lost(loss: Loss): void;
}

const WRITABLE_MS = 50;
const FIRST_WAIT_MS = 250;
const LONGEST_WAIT_MS = 8000;
const HURRIED_WAIT_MS = 500; // while there are other servers to try

// Time is counted in beats of a timer, and not read from a clock: a page that has just thawed has
// heard nothing for ages, though its socket may be full of news.
const BEAT_MS = 1000;
const BEATS_TO_ANSWER = 10;
const BEATS_OF_SILENCE = 5; // a server says something every second
const BEATS_TO_SETTLE = 5; // a socket that is lost sooner lengthens the next wait

// A token may have been overtaken by a restart, or by sleep. Several in a row are simply wrong.
const MOST_REFUSED_TOKENS = 3;

const LOSSY_PROTOCOL = "tellus-lossy";
const CLOSE = { goodbye: 1000, text: 1003, refused: 1008, tooLarge: 1009, willResume: 4000 };

export class Transport {
  /** Of the WebSocket that was last dialled. */
  url: URL;
  readonly #entry: URL;
  readonly #tokens: Tokens;
  readonly #listener: TransportListener;
  readonly #lossy: boolean;
  readonly #up: Simulator;
  readonly #down: Simulator;
  readonly #life = new AbortController();
  #attempt = new AbortController();
  #socket: WebSocket | null = null;
  #answered = false;
  #beats = 0; // their timer
  #silentBeats = 0;
  #goodBeats = 0;
  #failures = 0;
  #refusedTokens = 0;

  constructor(url: URL, tokens: Tokens, lossy: boolean, listener: TransportListener) {
    this.url = this.#entry = url;
    this.#tokens = tokens;
    this.#listener = listener;
    this.#lossy = lossy;
    this.#up = new Simulator(lossy, 1);
    this.#down = new Simulator(lossy, 2);
    const { signal } = this.#life;
    // Not once a socket has opened: it has had the greeting, which the next would then lack.
    const hurry = () => this.#failures > 0 && !this.#socket?.readyState && this.dial();
    addEventListener("online", hurry, { signal });
    globalThis.document?.addEventListener("visibilitychange", () => document.hidden || hurry(), {
      signal,
    });
  }

  get isOpen(): boolean {
    return this.#socket?.readyState === WebSocket.OPEN;
  }

  send(packet: Uint8Array<ArrayBuffer>): void {
    const copy = packet.slice(); // it may have to wait, and the module's memory will not
    this.#up.carry(() => this.isOpen && this.#socket?.send(copy));
  }

  simulate(conditions: Conditions): void {
    this.#up.set(conditions);
    this.#down.set(conditions);
  }

  dial(): void {
    this.#hangUp(CLOSE.willResume);
    const { signal } = this.#attempt;
    this.#startWaiting();
    this.#aim()
      .then(() => takeToken(this.#tokens, signal, this.url))
      .then((token) => signal.aborted || this.#open(token))
      .catch((error) => {
        const loss = error instanceof Loss ? error : new Loss(String(error?.message ?? error));
        return signal.aborted || this.#lose(loss);
      });
  }

  /** The waits are scattered, so that a server which comes back is not met by all at once. */
  redial(leastWaitMs: number): void {
    this.#hangUp(CLOSE.willResume);
    const [, , patience] = this.#listener.route();
    const longest = patience ? HURRIED_WAIT_MS : LONGEST_WAIT_MS;
    const wait = Math.min(FIRST_WAIT_MS * 2 ** this.#failures++, longest);
    this.#every(leastWaitMs + (wait * (1 + Math.random())) / 2, () => this.dial());
  }

  /** To another scene. The last has no more use for the session. */
  follow(): void {
    this.#hangUp(CLOSE.goodbye);
    this.dial();
  }

  close(): void {
    this.#up.deliver(Infinity);
    this.#hangUp(CLOSE.goodbye);
    this.#life.abort();
  }

  async #aim(): Promise<void> {
    const [server] = this.#listener.route();
    const url = server
      ? new URL(`${server.replace("http", "ws").replace(/\/$/, "")}/ws`)
      : this.#entry;
    if (server && this.url.protocol === "wss:" && url.protocol !== "wss:") {
      throw new Loss(`will not follow from https to ${server}`);
    }
    this.url = url;
  }

  /** Until the next hang-up. */
  #every(milliseconds: number, call: () => void): number {
    const timer = setInterval(call, milliseconds);
    this.#attempt.signal.addEventListener("abort", () => clearInterval(timer));
    return timer;
  }

  #startWaiting(): void {
    clearInterval(this.#beats);
    this.#beats = this.#every(BEAT_MS, () => this.#beat());
    this.#silentBeats = 1; // only a silence that begins between beats is owed one more
  }

  #hangUp(code: number): void {
    this.#attempt.abort();
    this.#attempt = new AbortController();
    this.#up.clear();
    this.#down.clear();
    this.#socket?.close(code);
    this.#socket = null;
    this.#answered = false;
    this.#goodBeats = 0;
  }

  #lose(loss: Loss): void {
    this.#hangUp(loss.final ? CLOSE.goodbye : CLOSE.willResume);
    this.#listener.lost(loss);
  }

  #beat(): void {
    if (this.#answered && this.#silentBeats <= 1 && ++this.#goodBeats >= BEATS_TO_SETTLE) {
      this.#failures = 0;
    }
    const [, , patience] = this.#listener.route();
    if (++this.#silentBeats > (patience || (this.#answered ? BEATS_OF_SILENCE : BEATS_TO_ANSWER))) {
      this.#lose(new Loss("the server does not answer"));
    }
  }

  #open(token: BufferSource): void {
    const socket = new WebSocket(this.url, this.#lossy ? [LOSSY_PROTOCOL] : []);
    const options = { signal: this.#attempt.signal };
    let reason = "the server cannot be reached";
    const opened = () => {
      reason = "the connection was lost";
      socket.send(token);
      this.#every(WRITABLE_MS, () => this.#listener.writable());
      this.#listener.writable();
    };
    const heard = ({ data }: MessageEvent) => this.#down.carry(() => this.#hear(data));
    const ended = (end: CloseEvent) =>
      this.#down.follow(() => this.#ended(end.code, end.reason || reason));
    this.#socket = socket;
    this.#startWaiting();
    socket.binaryType = "arraybuffer";
    socket.addEventListener("open", opened, options);
    socket.addEventListener("message", heard, options);
    socket.addEventListener("close", ended, options);
  }

  #hear(message: ArrayBuffer | string): void {
    if (typeof message === "string") {
      this.#lose(new Loss("the server sent text, so it is not a Tellus server", true));
      return;
    }
    this.#answered = true;
    this.#silentBeats = 0;
    this.#refusedTokens = 0;
    this.#listener.received(new Uint8Array(message));
  }

  // A player who is dropped gets a farewell first, and the listener has then hung up already.
  #ended(code: number, reason: string): void {
    const hopeless = code === CLOSE.refused && ++this.#refusedTokens >= MOST_REFUSED_TOKENS;
    this.#lose(new Loss(reason, hopeless || code === CLOSE.text || code === CLOSE.tooLarge));
  }
}
