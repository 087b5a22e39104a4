// One instance of the C client, behind the functions of web/glue.c.

import { allocated, Bridge, encoder, type Pointer } from "./bridge.ts";
import { Ids } from "./ids.ts";
import type { Queue } from "./queue.ts";
import type {
  Change,
  Options,
  Pose,
  Result,
  Scalar,
  Scene,
  Settings,
  Stats,
  Value,
} from "./types.ts";
import type { QueueData } from "./workbench.ts";

interface Exports {
  createSession(): Pointer;
  open(session: Pointer, name: Pointer, delay: number, lossy: boolean, error: Pointer): number;
  receive(session: Pointer, data: Pointer, size: number, now: number, error: Pointer): number;
  reconnect(session: Pointer, error: Pointer): number;
  pushRoute(session: Pointer): void;
  wish(session: Pointer, scene: Pointer, type: Pointer, error: Pointer): number;
  ending(session: Pointer): number;
  isConnected(session: Pointer): number;
  hasSchema(session: Pointer): number;
  flush(session: Pointer, now: number): void;
  send(session: Pointer, command: number, args: Pointer, error: Pointer): number;
  holdInput(session: Pointer, command: number, args: Pointer, error: Pointer): number;
  advance(session: Pointer, now: number): void;
  avatar(session: Pointer): number;
  tick(session: Pointer): number;
  pushPlane(session: Pointer): void;
  pushStats(session: Pointer): void;
  newestPose(session: Pointer, entity: number): Pointer;
  drawTick(session: Pointer, now: number): number;
  poseAt(session: Pointer, entity: number, tick: number): Pointer;
  posesAt(session: Pointer, table: Pointer, room: number, count: number, tick: number): void;
  pushOtherQueue(
    session: Pointer,
    entity: number,
    tick: number,
    limit: number,
    count: number,
    hash: bigint,
  ): number;
  elapsed(session: Pointer, entity: number, tick: number): number;
  createValues(count: number): Pointer;
  setBool(values: Pointer, at: number, truth: boolean): void;
  setNumber(values: Pointer, at: number, number: number): void;
  setEntity(values: Pointer, at: number, entity: number): void;
  setText(values: Pointer, at: number, text: Pointer, size: number): void;
  setList(values: Pointer, at: number, items: Pointer, count: number): void;
  setMap(values: Pointer, at: number, items: Pointer, pairs: number): void;

  // Only with the Lua VM.
  predict?(session: Pointer, wanted: boolean, error: Pointer): number;
  isPredicting?(session: Pointer, command: number): number;
}

export type Fields = Record<string, Value>;
export type Flags = Omit<Change, "fields">;
export type MutablePose = { -readonly [Key in keyof Pose]: number };

/** Types are values of tl_type_tag. */
export type Field = [
  name: string,
  type: number,
  keyType: number,
  itemType: number,
  choices: string[],
];
export type Shape = [name: string, fields: Field[]];

export interface Schema {
  settings: Settings;
  kinds: Shape[];
  commands: Shape[];
  events: Shape[];
  hasPredictions: boolean;
  hasInputs: boolean;
  scene: Scene;
}

/** As `tl_route`. */
export type Route = [url: string, isMove: boolean, patience: number];

/** An argument whose type has been checked. The items of a map are key, item, key, item... */
export type Argument = Scalar | { entity: number } | { list: Argument[] } | { map: Argument[] };

/**
 * Called from within C, so they must not throw, and therefore run none of the page's code. A slot is
 * a small number that no other entity has meanwhile, or -1 for one whose spawn is only a guess.
 */
export interface Listener {
  ready(schema: Schema): void;
  enter(id: number, slot: number, kind: number, owned: boolean, fields: Fields): void;
  change(id: number, flags: Flags, owned: boolean, fields?: Fields): void;

  /** Changes of the pose alone. The slots last only for the call. */
  moves(slots: Int32Array): void;
  leave(id: number, slot: number): void;

  /** A predicted entity is now the server's, to which fields may have referred by another id. */
  match(id: number, slot: number, formerly: number): void;
  event(event: number, args: Fields): void;
  answer(sequence: number, refusal: string | null, result: Result): void;
  verdict(refusal: string | null): void;
  scenery(size: number, offset: number, piece: Uint8Array<ArrayBuffer>): void;
  packet(bytes: Uint8Array<ArrayBuffer>): void;
  log(line: string, isStop: boolean): void;
}

// In the order of pushStats.
const STATS: (keyof Stats)[] = [
  "packetsReceived",
  "bytesReceived",
  "commandsAnswered",
  "digestsChecked",
  "mismatches",
  "sessions",
  "resumptions",
  "predictions",
  "corrections",
  "delay",
  "lead",
];

const LEAST_SHOWN_SECONDS = 0.002;

/** Whether a time is that of the frame being drawn, as opposed to one that the page has chosen. */
function isOfFrame(seconds: number): boolean {
  return Math.abs(Number(globalThis.document?.timeline.currentTime) - 1000 * seconds) < 1;
}

export class Core {
  readonly #bridge = new Bridge<Exports>();
  readonly #ids = new Ids();
  #c!: Exports;
  #session: Pointer = 0;
  #now = 0;
  #actedAt = 0; // when the page last sent or held something that may have been guessed at

  async start(module: WebAssembly.Module, listener: Listener, options: Options) {
    const { name = "guest", delay = 0, lossy = false } = options;
    this.#c = await this.#bridge.start(module, this.#callbacks(listener));
    this.#session = allocated(this.#c.createSession());
    this.#call((error) => this.#c.open(this.#session, this.#lendText(name), delay, lossy, error));
  }

  receive(packet: Uint8Array, seconds: number): void {
    this.#call((error) =>
      this.#c.receive(this.#session, this.#bridge.lend(packet), packet.length, seconds, error),
    );
  }

  /** Throws the reason if trying again is of no use. */
  reconnect(): void {
    this.#call((error) => this.#c.reconnect(this.#session, error));
  }

  route(): Route {
    this.#c.pushRoute(this.#session);
    return this.#pop();
  }

  wish(scene: string, type: string): void {
    this.#call((error) =>
      this.#c.wish(this.#session, this.#lendText(scene), this.#lendText(type), error),
    );
  }

  ending(): number {
    return this.#c.ending(this.#session);
  }

  isConnected(): boolean {
    return this.#c.isConnected(this.#session) !== 0;
  }

  hasSchema(): boolean {
    return this.#c.hasSchema(this.#session) !== 0;
  }

  flush(seconds: number): void {
    this.#c.flush(this.#session, seconds);
  }

  /** Returns the command's sequence number. */
  send(command: number, args: Argument[]): number {
    this.#noteAction(command);
    return this.#call((error) =>
      this.#c.send(this.#session, command, this.#lendValues(args), error),
    );
  }

  /** A command of -1 lets go. */
  holdInput(command: number, args: Argument[]): void {
    this.#noteAction(command);
    this.#call((error) => this.#c.holdInput(this.#session, command, this.#lendValues(args), error));
  }

  advance(seconds: number): void {
    this.#now = seconds;
    this.#c.advance(this.#session, seconds);
  }

  /** Returns false if the module has no Lua VM. */
  predict(wanted: boolean): boolean {
    const { predict } = this.#c;
    return (
      predict !== undefined && this.#call((error) => predict(this.#session, wanted, error)) !== 0
    );
  }

  /** One command, or else any. */
  isPredicting(command = -1): boolean {
    return this.#c.isPredicting?.(this.#session, command) === 1;
  }

  avatar(): number {
    return this.#ids.inPage(this.#c.avatar(this.#session));
  }

  tick(): number {
    return this.#c.tick(this.#session);
  }

  plane(): string {
    this.#c.pushPlane(this.#session);
    return this.#pop();
  }

  stats(): Stats {
    this.#c.pushStats(this.#session);
    const counts = this.#pop<number[]>();
    return Object.fromEntries(STATS.map((name, at) => [name, counts[at]])) as unknown as Stats;
  }

  newestPose(entity: number, pose: MutablePose): void {
    this.#readPose(this.#c.newestPose(this.#session, this.#ids.inC(entity)), pose);
  }

  /** A frame's time can be earlier than a key press that it must show. It is then put just after. */
  drawTick(seconds: number): number {
    const shown = this.#actedAt + LEAST_SHOWN_SECONDS;
    return this.#c.drawTick(this.#session, seconds < shown && isOfFrame(seconds) ? shown : seconds);
  }

  poseAt(entity: number, tick: number, pose: MutablePose): void {
    this.#readPose(this.#c.poseAt(this.#session, this.#ids.inC(entity), tick), pose);
  }

  idInC(entity: number): number {
    return this.#ids.inC(entity);
  }

  /** For the first `count` of C's ids. `columns` is x, y, z and facing, each as long as `ids`. */
  posesAt(ids: Float64Array, count: number, tick: number, columns: Float64Array): void {
    const bridge = this.#bridge;
    bridge.scope(() => {
      const table = bridge.reserve(ids.byteLength + columns.byteLength + 1); // never nothing
      const first = (table >>> 3) + ids.length;
      bridge.doubles.set(ids, table >>> 3);
      this.#c.posesAt(this.#session, table, ids.length, count, tick);
      columns.set(bridge.doubles.subarray(first, first + columns.length));
    });
  }

  /** An entity's queue as of a tick, or null if that is the one already `known`. */
  otherQueue(entity: number, tick: number, known: Queue): QueueData | null {
    const { limit, hashes } = known;
    const newest = hashes[0] as bigint;
    const id = this.#ids.inC(entity);
    const other = this.#c.pushOtherQueue(this.#session, id, tick, limit, hashes.length, newest);
    return other !== 0 ? this.#pop() : null;
  }

  elapsed(entity: number, tick: number): number {
    return this.#c.elapsed(this.#session, this.#ids.inC(entity), tick);
  }

  #noteAction(command: number): void {
    if (this.isPredicting(command)) {
      this.#actedAt = this.#now;
    }
  }

  #readPose(pointer: Pointer, pose: MutablePose): void {
    const doubles = this.#bridge.doubles;
    const at = pointer >>> 3;
    pose.x = doubles[at] as number;
    pose.y = doubles[at + 1] as number;
    pose.z = doubles[at + 2] as number;
    pose.facing = doubles[at + 3] as number;
  }

  /** Makes a call that gives zero on failure. */
  #call(call: (error: Pointer) => number): number {
    const bridge = this.#bridge;
    return bridge.scope(() => bridge.made(call(bridge.error)));
  }

  #lendText(text: string): Pointer {
    return this.#bridge.lend(encoder.encode(text));
  }

  #lendValues(args: Argument[]): Pointer {
    const c = this.#c;
    const values = this.#bridge.own(allocated(c.createValues(args.length)));
    for (const [at, value] of args.entries()) {
      if (value === null) {
        continue;
      }
      if (typeof value === "boolean") {
        c.setBool(values, at, value);
      } else if (typeof value === "number") {
        c.setNumber(values, at, value);
      } else if (typeof value === "string") {
        const text = encoder.encode(value);
        c.setText(values, at, this.#bridge.lend(text), text.length);
      } else if ("entity" in value) {
        c.setEntity(values, at, this.#ids.inC(value.entity));
      } else if ("list" in value) {
        c.setList(values, at, this.#lendValues(value.list), value.list.length);
      } else {
        c.setMap(values, at, this.#lendValues(value.map), value.map.length / 2);
      }
    }
    return values;
  }

  #pop<T>(): T {
    return this.#bridge.pop();
  }

  #callbacks(listener: Listener) {
    const ids = this.#ids;
    return {
      pushEntity: (id: number) => this.#bridge.push(ids.inPage(id)),
      ready: () => {
        const [
          name,
          tickRate,
          viewRadius,
          kinds,
          commands,
          events,
          hasPredictions,
          hasInputs,
          place,
          type,
        ] =
          this.#pop<
            [string, number, number, Shape[], Shape[], Shape[], boolean, boolean, string, string]
          >();
        const settings = { name, tickRate, viewRadius };
        listener.ready({
          settings,
          kinds,
          commands,
          events,
          hasPredictions,
          hasInputs,
          scene: { name: place, type },
        });
      },
      enter: (id: number, slot: number, kind: number, owned: number) =>
        listener.enter(id, slot, kind, owned !== 0, this.#pop()),
      change: (id: number, pose: number, animation: number, ownership: number, owned: number) => {
        const flags = { pose: pose !== 0, animation: animation !== 0, ownership: ownership !== 0 };
        listener.change(ids.inPage(id), flags, owned !== 0, this.#pop() ?? undefined);
      },
      moves: (first: Pointer, count: number) => listener.moves(this.#bridge.integers(first, count)),
      match: (guess: number, id: number, slot: number) => {
        ids.match(guess, id);
        listener.match(guess, slot, id);
      },
      leave: (id: number, slot: number) => {
        listener.leave(ids.inPage(id), slot);
        ids.forget(id);
      },
      log: (isStop: number) => listener.log(this.#pop(), isStop !== 0),
      event: (event: number) => listener.event(event, this.#pop()),
      answer: (sequence: number) =>
        listener.answer(sequence, ...this.#pop<[string | null, Result]>()),
      verdict: () => listener.verdict(this.#pop()),
      scenery: (size: number, offset: number) => listener.scenery(size, offset, this.#pop()),
      packet: (data: Pointer, size: number) => listener.packet(this.#bridge.bytes(data, size)),
    };
  }
}
