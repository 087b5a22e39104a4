// One instance of the C client, behind the functions of web/glue.c.
import type { Pose, Scalar, Settings, Stats, Value } from "./types.ts";

type Pointer = number;

interface Exports {
  memory: WebAssembly.Memory;
  _initialize(): void;
  malloc(size: number): Pointer;
  free(block: Pointer): void;
  createSession(): Pointer;
  open(session: Pointer, name: Pointer, delay: number): number;
  receive(session: Pointer, data: Pointer, size: number, now: number): number;
  flush(session: Pointer, now: number): void;
  send(session: Pointer, command: number, args: Pointer): number;
  avatar(session: Pointer): number;
  tick(session: Pointer): number;
  pushError(session: Pointer): void;
  pushPlane(session: Pointer): void;
  pushStats(session: Pointer): void;
  newestPose(session: Pointer, entity: number): Pointer;
  drawnPose(session: Pointer, entity: number, now: number): Pointer;
  createValues(count: number): Pointer;
  setBool(values: Pointer, at: number, truth: boolean): void;
  setNumber(values: Pointer, at: number, number: number): void;
  setEntity(values: Pointer, at: number, entity: number): void;
  setText(values: Pointer, at: number, text: Pointer, size: number): void;
  setList(values: Pointer, at: number, items: Pointer, count: number): void;
  setMap(values: Pointer, at: number, items: Pointer, pairs: number): void;
}

export type Fields = Record<string, Value>;
export type MutablePose = { -readonly [Key in keyof Pose]: number };

/** Types are values of tl_type_tag. */
export type Field = [name: string, type: number, keyType: number, itemType: number];
export type Shape = [name: string, fields: Field[]];

export interface Schema {
  settings: Settings;
  kinds: Shape[];
  commands: Shape[];
  events: Shape[];
}

/** An argument whose type has been checked. The items of a map are key, item, key, item... */
export type Argument = Scalar | { entity: number } | { list: Argument[] } | { map: Argument[] };

/** Called from within C, so they must not throw, and therefore run none of the page's code. */
export interface Listener {
  ready(schema: Schema): void;
  enter(id: number, kind: number, owned: boolean, fields: Fields): void;
  change(id: number, pose: boolean, ownership: boolean, owned: boolean, fields?: Fields): void;
  leave(id: number): void;
  event(event: number, args: Fields): void;
  answer(sequence: number, refusal: string | null): void;
  packet(bytes: Uint8Array<ArrayBuffer>): void;
}

const encoder = new TextEncoder();
const decoder = new TextDecoder("utf-8", { ignoreBOM: true }); // which means: keep it

// The C library's snprintf links to file functions that it never calls.
const noSystem = new Proxy(
  {},
  {
    get: (_, name) => () => {
      throw new Error(`the web client has no ${String(name)}`);
    },
  },
);

export class Core {
  #c!: Exports;
  #session: Pointer = 0;
  #doubles = new Float64Array(0);
  readonly #stack: unknown[] = [];
  readonly #borrowed: Pointer[] = [];

  async start(module: WebAssembly.Module, listener: Listener, name: string, delay: number) {
    const instance = await WebAssembly.instantiate(module, {
      tellus: { ...this.#builders(), ...this.#callbacks(listener) },
      wasi_snapshot_preview1: noSystem,
    });
    this.#c = instance.exports as unknown as Exports;
    this.#c._initialize();
    this.#session = allocated(this.#c.createSession());
    this.#call(() => this.#c.open(this.#session, this.#lend(encoder.encode(name)), delay));
  }

  receive(packet: Uint8Array, seconds: number): void {
    this.#call(() => this.#c.receive(this.#session, this.#lend(packet), packet.length, seconds));
  }

  flush(seconds: number): void {
    this.#c.flush(this.#session, seconds);
  }

  /** Returns the command's sequence number. */
  send(command: number, args: Argument[]): number {
    return this.#call(() => this.#c.send(this.#session, command, this.#lendValues(args)));
  }

  avatar(): number {
    return this.#c.avatar(this.#session);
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
    const [packetsReceived, bytesReceived, commandsAnswered, digestsChecked, mismatches] =
      this.#pop<[number, number, number, number, number]>();
    return { packetsReceived, bytesReceived, commandsAnswered, digestsChecked, mismatches };
  }

  newestPose(entity: number, pose: MutablePose): void {
    this.#readPose(this.#c.newestPose(this.#session, entity), pose);
  }

  drawnPose(entity: number, seconds: number, pose: MutablePose): void {
    this.#readPose(this.#c.drawnPose(this.#session, entity, seconds), pose);
  }

  #readPose(pointer: Pointer, pose: MutablePose): void {
    // A view empties when the memory grows.
    if (this.#doubles.length === 0) {
      this.#doubles = new Float64Array(this.#c.memory.buffer);
    }
    const at = pointer >>> 3;
    pose.x = this.#doubles[at] as number;
    pose.y = this.#doubles[at + 1] as number;
    pose.z = this.#doubles[at + 2] as number;
    pose.facing = this.#doubles[at + 3] as number;
  }

  /** Makes a call that gives zero on failure, then frees what was lent to it. */
  #call(call: () => number): number {
    try {
      const result = call();
      if (result === 0) {
        this.#c.pushError(this.#session);
        throw new Error(this.#pop());
      }
      return result;
    } finally {
      for (const block of this.#borrowed.splice(0)) {
        this.#c.free(block);
      }
    }
  }

  #bytes(pointer: Pointer, size: number): Uint8Array<ArrayBuffer> {
    return new Uint8Array(this.#c.memory.buffer, pointer >>> 0, size);
  }

  /** Copies bytes into the module's memory, with a zero after them. */
  #lend(bytes: Uint8Array): Pointer {
    const block = allocated(this.#c.malloc(bytes.length + 1));
    this.#borrowed.push(block);
    this.#bytes(block, bytes.length + 1)
      .fill(0, bytes.length)
      .set(bytes);
    return block;
  }

  #lendValues(args: Argument[]): Pointer {
    const c = this.#c;
    const values = allocated(c.createValues(args.length));
    this.#borrowed.push(values);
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
        c.setText(values, at, this.#lend(text), text.length);
      } else if ("entity" in value) {
        c.setEntity(values, at, value.entity);
      } else if ("list" in value) {
        c.setList(values, at, this.#lendValues(value.list), value.list.length);
      } else {
        c.setMap(values, at, this.#lendValues(value.map), value.map.length / 2);
      }
    }
    return values;
  }

  #pop<T>(): T {
    return this.#stack.pop() as T;
  }

  #builders() {
    const stack = this.#stack;
    const take = (count: number) => stack.splice(stack.length - count);
    return {
      pushNone: () => stack.push(null),
      pushBool: (truth: number) => stack.push(truth !== 0),
      pushNumber: (number: number) => stack.push(number),
      pushText: (text: Pointer, size: number) =>
        stack.push(decoder.decode(this.#bytes(text, size))),
      pushList: (count: number) => stack.push(take(count)),
      pushRecord: (pairs: number) => {
        // Players may choose keys, and with no prototype "__proto__" is a key like any other.
        const record: Record<string, unknown> = Object.create(null);
        const parts = take(2 * pairs);
        for (let at = 0; at < parts.length; at += 2) {
          record[String(parts[at])] = parts[at + 1];
        }
        stack.push(record);
      },
    };
  }

  #callbacks(listener: Listener) {
    return {
      ready: () => {
        const [name, tickRate, viewRadius, kinds, commands, events] =
          this.#pop<[string, number, number, Shape[], Shape[], Shape[]]>();
        listener.ready({ settings: { name, tickRate, viewRadius }, kinds, commands, events });
      },
      enter: (id: number, kind: number, owned: number) =>
        listener.enter(id, kind, owned !== 0, this.#pop()),
      change: (id: number, pose: number, ownership: number, owned: number) =>
        listener.change(id, pose !== 0, ownership !== 0, owned !== 0, this.#pop() ?? undefined),
      leave: (id: number) => listener.leave(id),
      event: (event: number) => listener.event(event, this.#pop()),
      answer: (sequence: number) => listener.answer(sequence, this.#pop()),
      packet: (data: Pointer, size: number) => listener.packet(this.#bytes(data, size)),
    };
  }
}

function allocated(block: Pointer): Pointer {
  if (block === 0) {
    throw new Error("out of memory");
  }
  return block;
}
