// One instance of the WebAssembly module, and the ways in which values cross to it and back.

export type Pointer = number;

interface Exports {
  memory: WebAssembly.Memory;
  _initialize(): void;
  malloc(size: number): Pointer;
  free(block: Pointer): void;
  createError(): Pointer;
  pushError(error: Pointer): void;
  makeAttempt(call: Pointer): void; // only with the Lua VM
}

export const encoder = new TextEncoder();
export const decoder = new TextDecoder("utf-8", { ignoreBOM: true }); // which means: keep it

// Thrown for each of Lua's errors, in place of a longjmp. It is no Error, which would take a trace.
const RAISED = Symbol();

export function allocated(block: Pointer): Pointer {
  if (block === 0) {
    throw new Error("out of memory");
  }
  return block;
}

// The module imports what an instance may never call: the file functions that the C library's
// snprintf links to, and a client's callbacks where there is no client.
function withStubs(imports: WebAssembly.ModuleImports): WebAssembly.ModuleImports {
  const stub = (name: string) => () => {
    throw new Error(`the web client has no ${name}`);
  };
  return new Proxy(imports, { get: (_, name: string) => imports[name] ?? stub(name) });
}

export class Bridge<More> {
  /** The tl_error that every call is given. */
  error: Pointer = 0;
  #c!: Exports;
  #doubles = new Float64Array(0);
  readonly #stack: unknown[] = [];
  readonly #owned: [block: Pointer, free: (block: Pointer) => void][] = [];

  async start(module: WebAssembly.Module, callbacks: WebAssembly.ModuleImports): Promise<More> {
    const { exports } = await WebAssembly.instantiate(module, {
      tellus: withStubs({ ...this.#builders(), ...this.#jumps(), ...callbacks }),
      wasi_snapshot_preview1: withStubs({}),
    });
    this.#c = exports as unknown as Exports;
    this.#c._initialize();
    this.error = allocated(this.#c.createError());
    return exports as More;
  }

  /** Does some work, then frees what was lent or owned in it. */
  scope<T>(work: () => T): T {
    const outer = this.#owned.length;
    try {
      return work();
    } finally {
      for (const [block, free] of this.#owned.splice(outer)) {
        free(block);
      }
    }
  }

  own(block: Pointer, free = this.#c.free): Pointer {
    this.#owned.push([block, free]);
    return block;
  }

  reserve(size: number): Pointer {
    return this.own(allocated(this.#c.malloc(size)));
  }

  /** Copies bytes into the module's memory, with a zero after them. */
  lend(bytes: Uint8Array): Pointer {
    const block = this.reserve(bytes.length + 1);
    this.bytes(block, bytes.length + 1)
      .fill(0, bytes.length)
      .set(bytes);
    return block;
  }

  /** Passes on what a call gave, but for zero, for which it throws the call's error. */
  made(result: number): number {
    if (result === 0) {
      this.#fail();
    }
    return result;
  }

  /** Throws the error of a call that gave a tl_status other than TL_OK. */
  check(status: number): void {
    if (status !== 0) {
      this.#fail();
    }
  }

  push(value: unknown): void {
    this.#stack.push(value);
  }

  pop<T>(): T {
    return this.#stack.pop() as T;
  }

  bytes(pointer: Pointer, size: number): Uint8Array<ArrayBuffer> {
    return new Uint8Array(this.#c.memory.buffer, pointer >>> 0, size);
  }

  integers(pointer: Pointer, count: number): Int32Array {
    return new Int32Array(this.#c.memory.buffer, pointer >>> 0, count);
  }

  get doubles(): Float64Array {
    // A view empties when the memory grows.
    if (this.#doubles.length === 0) {
      this.#doubles = new Float64Array(this.#c.memory.buffer);
    }
    return this.#doubles;
  }

  #fail(): never {
    this.#c.pushError(this.error);
    throw new Error(this.pop());
  }

  #jumps() {
    return {
      attempt: (call: Pointer) => {
        try {
          this.#c.makeAttempt(call);
        } catch (thrown) {
          if (thrown !== RAISED) {
            throw thrown;
          }
        }
      },
      raise: () => {
        throw RAISED;
      },
    };
  }

  #builders() {
    const stack = this.#stack;
    const take = (count: number) => stack.splice(stack.length - count);
    return {
      pushNone: () => stack.push(null),
      pushBool: (truth: number) => stack.push(truth !== 0),
      pushNumber: (number: number) => stack.push(number),
      pushHash: (hash: bigint) => stack.push(BigInt.asUintN(64, hash)),
      pushBytes: (data: Pointer, size: number) => stack.push(this.bytes(data, size).slice()),
      pushText: (text: Pointer, size: number) => stack.push(decoder.decode(this.bytes(text, size))),
      writeNumeral: (number: number, digits: number, text: Pointer) => {
        const numeral = number.toPrecision(digits).replace(/(?:(\.\d*[1-9])|\.)0*(e|$)/, "$1$2");
        this.bytes(text, numeral.length + 1).set(encoder.encode(`${numeral}\0`));
      },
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
}
