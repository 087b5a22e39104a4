// Carries packets between a WebSocket and the C client, and tells the page what they held.

import { toArguments } from "./arguments.ts";
import { Core, type Fields, type Flags, type Listener, type Schema, type Shape } from "./core.ts";
import { HeldEntity } from "./entity.ts";
import { join, newCredential } from "./join.ts";
import type { Queue } from "./queue.ts";
import type { Answer, AnyGame, Client, Handlers, Options, Result } from "./types.ts";

type AnyHandlers = Handlers<AnyGame>;

interface Promised<T> {
  resolve(value: T): void;
  reject(error: Error): void;
}

const FLUSH_INTERVAL_MS = 50;
const NO_FIELDS: readonly string[] = Object.freeze([]);

const seconds = () => performance.now() / 1000;

/** One handler's failure is reported as any uncaught error is, and stops no other. */
function guarded(call: () => void): void {
  try {
    call();
  } catch (error) {
    reportError(error);
  }
}

export class Connection implements Omit<Client, "send"> {
  readonly entities = new Map<number, HeldEntity>();
  readonly #core = new Core();
  readonly #blank: Queue;
  readonly #unanswered = new Map<number, Promised<Answer>>();
  readonly #handlers: { [Name in keyof AnyHandlers]: AnyHandlers[Name][] } = {
    enter: [],
    change: [],
    leave: [],
    event: [],
    close: [],
  };

  #schema!: Schema;
  #socket!: WebSocket;
  #timer = 0;
  #opening: Promised<Connection> | null = null;
  #closed: string | null = null;

  // Handlers run only once C has returned, so that they may throw, send or close. Until then
  // their calls wait here.
  readonly #news: (() => void)[] = [];
  readonly #announced = new Set<HeldEntity>();
  #announcedClose: string | null = null;
  #holdingNews = true;

  private constructor(blank: Queue) {
    this.#blank = blank;
  }

  /** Resolves when the server has sent its schema. */
  static async open(
    module: WebAssembly.Module,
    blank: Queue,
    url: URL,
    options: Options,
  ): Promise<Connection> {
    const self = new Connection(blank);
    const name = options.name ?? "guest";
    await self.#core.start(module, self.#listener(), name, options.delay ?? 0);
    return new Promise((resolve, reject) => {
      const fail = (error: Error) => reject(new Error(`cannot join ${url}: ${error.message}`));
      self.#opening = { resolve, reject: fail };
      join(url, newCredential(), name)
        .then((token) => self.#attach(new WebSocket(url), token))
        .catch(fail);
    });
  }

  get settings() {
    return this.#schema.settings;
  }

  get avatar() {
    return this.entities.get(this.#core.avatar()) ?? null;
  }

  get plane() {
    return this.#core.plane();
  }

  get tick() {
    return this.#core.tick();
  }

  get stats() {
    return this.#core.stats();
  }

  on<Name extends keyof AnyHandlers>(name: Name, handler: AnyHandlers[Name]): () => void {
    if (!Object.hasOwn(this.#handlers, name) || typeof handler !== "function") {
      const names = Object.keys(this.#handlers).join(", ");
      throw new TypeError(`cannot handle "${name}": give one of ${names}, and a function`);
    }
    // The lists are replaced, never edited, since one may be in the middle of being called.
    const handlers: Record<Name, unknown[]> = this.#handlers;
    handlers[name] = [...handlers[name], handler];
    const closed = this.#announcedClose;
    if (name === "enter") {
      for (const entity of this.#announced) {
        guarded(() => (handler as AnyHandlers["enter"])(entity));
      }
    } else if (name === "close" && closed !== null) {
      guarded(() => (handler as AnyHandlers["close"])(closed));
    }
    return () => {
      handlers[name] = handlers[name].filter((other) => other !== handler);
    };
  }

  async send(command: string, args: object = {}): Promise<Answer> {
    if (this.#closed !== null) {
      throw new Error(`disconnected: ${this.#closed}`);
    }
    const number = this.#schema.commands.findIndex(([name]) => name === command);
    const shape = this.#schema.commands[number];
    if (shape === undefined) {
      throw new TypeError(`there is no command "${command}"`);
    }
    const sequence = this.#core.send(number, toArguments(shape, args));
    this.#flush();
    return new Promise((resolve, reject) => this.#unanswered.set(sequence, { resolve, reject }));
  }

  close(): void {
    this.#end("closed by the page");
  }

  #attach(socket: WebSocket, token: ArrayBuffer): void {
    let reason = "the server cannot be reached";
    this.#socket = socket;
    socket.binaryType = "arraybuffer";
    socket.onopen = () => {
      reason = "the connection was lost";
      socket.send(token);
      this.#timer = setInterval(() => this.#flush(), FLUSH_INTERVAL_MS);
      this.#flush();
    };
    socket.onmessage = ({ data }) => this.#receive(data);
    socket.onclose = (event) => this.#end(event.reason || reason);
  }

  #receive(message: ArrayBuffer | string): void {
    if (typeof message === "string") {
      this.#end("the server sent text, so it is not a Tellus server");
      return;
    }
    try {
      this.#core.receive(new Uint8Array(message), seconds());
    } catch (error) {
      this.#end((error as Error).message);
      return;
    }
    this.#flush();
    this.#deliverNews();
  }

  #flush(): void {
    if (this.#socket.readyState === WebSocket.OPEN) {
      this.#core.flush(seconds());
    }
  }

  #end(reason: string): void {
    if (this.#closed !== null) {
      return;
    }
    this.#closed = reason;
    clearInterval(this.#timer);
    this.#socket.close(1000);
    this.#opening?.reject(new Error(reason));
    for (const promised of this.#unanswered.values()) {
      promised.reject(new Error(`disconnected: ${reason}`));
    }
    this.#unanswered.clear();
    this.#news.push(() => {
      this.#announcedClose = reason;
      this.#tell("close", reason);
    });
    this.#deliverNews();
  }

  #deliverNews(): void {
    if (this.#holdingNews) {
      return;
    }
    this.#holdingNews = true; // a handler that closes adds to the news that is being delivered
    for (const deliver of this.#news) {
      deliver();
    }
    this.#news.length = 0;
    this.#holdingNews = false;
  }

  #tell<Name extends keyof AnyHandlers>(name: Name, ...args: Parameters<AnyHandlers[Name]>): void {
    for (const handler of this.#handlers[name]) {
      guarded(() => Reflect.apply(handler, undefined, args));
    }
  }

  #ready(schema: Schema): void {
    this.#schema = schema;
    this.#opening?.resolve(this);
    this.#opening = null;
    // The code after `await connect()` gets to add its handlers before the first event.
    setTimeout(() => {
      this.#holdingNews = false;
      this.#deliverNews();
    });
  }

  #enter(id: number, kind: number, owned: boolean, fields: Fields): void {
    const [name] = this.#schema.kinds[kind] as Shape;
    const entity = new HeldEntity(this.#core, this.#blank, id, name, owned, fields);
    this.entities.set(id, entity);
    this.#news.push(() => {
      this.#announced.add(entity);
      this.#tell("enter", entity);
    });
  }

  #change(id: number, flags: Flags, owned: boolean, changed?: Fields): void {
    const entity = this.entities.get(id) as HeldEntity;
    entity.owned = owned;
    Object.assign(entity.fields, changed);
    const fields = changed ? Object.keys(changed) : NO_FIELDS;
    this.#news.push(() => this.#tell("change", entity, { fields, ...flags }));
  }

  #leave(id: number): void {
    const entity = this.entities.get(id) as HeldEntity;
    HeldEntity.release(entity);
    this.entities.delete(id);
    this.#news.push(() => {
      this.#announced.delete(entity);
      this.#tell("leave", entity);
    });
  }

  #event(event: number, args: Fields): void {
    const [name] = this.#schema.events[event] as Shape;
    this.#news.push(() => this.#tell("event", { name, args }));
  }

  #answer(sequence: number, reason: string | null, result: Result): void {
    this.#unanswered
      .get(sequence)
      ?.resolve(reason === null ? { ok: true, result } : { ok: false, reason });
    this.#unanswered.delete(sequence);
  }

  #listener(): Listener {
    return {
      ready: this.#ready.bind(this),
      enter: this.#enter.bind(this),
      change: this.#change.bind(this),
      leave: this.#leave.bind(this),
      event: this.#event.bind(this),
      answer: this.#answer.bind(this),
      packet: (bytes) => this.#socket.send(bytes),
    };
  }
}
