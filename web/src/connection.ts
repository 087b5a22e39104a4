// Carries packets between the transport and the C client, and tells the page what they held.

import { toArguments, wrongType } from "./arguments.ts";
import {
  type Argument,
  Core,
  type Fields,
  type Flags,
  type Listener,
  type Schema,
  type Shape,
} from "./core.ts";
import { HeldEntity } from "./entity.ts";
import { hasReferences, redirect } from "./ids.ts";
import { fetchScenes, type Identity, identify, Loss } from "./join.ts";
import { Metronome } from "./metronome.ts";
import { Notices } from "./notices.ts";
import { PoseTable } from "./poses.ts";
import type { Queue } from "./queue.ts";
import { Scenery } from "./scenery.ts";
import { Transport } from "./transport.ts";
import type {
  Answer,
  AnyGame,
  Change,
  Client,
  Conditions,
  Ending,
  Handlers,
  Options,
  Result,
  Scene,
  State,
} from "./types.ts";

type AnyHandlers = Handlers<AnyGame>;

interface Promised<T> {
  resolve(value: T): void;
  reject(error: Error): void;
}

const MOST_UNANSWERED = 1024; // as in C
const NOT_RUN = "the connection was lost, and the command did not run"; // likewise
const NO_FIELDS: readonly string[] = Object.freeze([]);
const MOVE: Change = Object.freeze({
  fields: NO_FIELDS,
  pose: true,
  animation: false,
  ownership: false,
});

const seconds = () => performance.now() / 1000;

/** One handler's failure is reported as any uncaught error is, and stops no other. */
function guarded(call: () => void): void {
  try {
    call();
  } catch (error) {
    reportError(error);
  }
}

/** By `tl_ending`. */
const endings: readonly Ending[] = ["failed", "failed", "kicked", "banned", "replaced"];

export class Connection implements Omit<Client, "send" | "input"> {
  readonly entities = new Map<number, HeldEntity>();
  readonly #core = new Core();
  readonly #blank: Queue;
  readonly #bySlot: (HeldEntity | undefined)[] = [];
  readonly #poses = new Map<string | undefined, PoseTable>(); // by kind
  readonly #notices = new Notices();
  readonly #metronome = new Metronome(
    () => this.#act(() => {}),
    () => this.input(null),
  );
  readonly #unanswered = new Map<number, Promised<Answer>>();
  readonly #handlers: { [Name in keyof AnyHandlers]: AnyHandlers[Name][] } = {
    enter: [],
    change: [],
    leave: [],
    event: [],
    map: [],
    scene: [],
    disconnect: [],
    reconnect: [],
    close: [],
  };

  #schema!: Schema;
  #identity!: Identity;
  #transport!: Transport;
  #scenery!: Scenery;
  #state: State = "connected";
  #sessionsAtLoss = 0;
  #lacksLua = false; // though it is wanted
  #opening: Promised<Connection> | null = null;
  #wish: Promised<Answer<null>> | undefined;
  #announcedScene: Scene | undefined;
  #closed: string | null = null;

  // Commands that came between the end of one session and the next one's schema.
  readonly #stranded: Promised<Answer>[] = [];

  // Handlers run only once C has returned, so that they may throw, send or close. Until then
  // their calls wait here.
  readonly #news: (() => void)[] = [];
  readonly #announced = new Set<HeldEntity>();
  #announcedClose: Parameters<AnyHandlers["close"]> | null = null;
  #holdingNews = true;

  private constructor(blank: Queue) {
    this.#blank = blank;
  }

  /** Resolves when the server has sent its schema. A first server that fails is not tried again. */
  static async open(
    module: WebAssembly.Module,
    blank: Queue,
    url: URL,
    options: Options,
  ): Promise<Connection> {
    const self = new Connection(blank);
    self.#scenery = new Scenery(url, (map) => {
      if (self.#closed === null) {
        self.#news.push(() => self.#tell("map", map));
        self.#deliverNews();
      }
    });
    await self.#core.start(module, self.#listener(), options);
    self.#lacksLua = options.predict !== false && !self.#core.predict(true);
    if (options.scene !== undefined || options.sceneType !== undefined) {
      self.#wishFor(options.scene, options.sceneType);
    }
    self.#identity = await identify(url, options);
    self.#transport = new Transport(url, self.#identity.tokens, options.lossy ?? false, {
      writable: () => self.#act(() => {}),
      received: (packet) => self.#receive(packet),
      route: () => self.#core.route(),
      lost: (loss) => self.#lose(loss),
    });
    return new Promise((resolve, reject) => {
      const fail = (cause: Error) =>
        reject(new Error(`cannot join ${url}: ${cause.message}`, { cause }));
      self.#opening = { resolve, reject: fail };
      self.#transport.dial();
    });
  }

  get state() {
    return this.#state;
  }

  get settings() {
    return this.#schema.settings;
  }

  get scene() {
    return this.#schema.scene;
  }

  get avatar() {
    return this.entities.get(this.#core.avatar()) ?? null;
  }

  get plane() {
    return this.#core.plane();
  }

  get map() {
    return this.#scenery.map;
  }

  get tick() {
    return this.#core.tick();
  }

  get stats() {
    return this.#core.stats();
  }

  get predicting() {
    return this.#core.isPredicting();
  }

  set predicting(wanted: boolean) {
    if (typeof wanted !== "boolean") {
      throw wrongType("predicting", "a boolean", wanted);
    }
    if (this.#closed === null && wanted !== this.predicting) {
      this.#act(() => {
        this.#lacksLua = !this.#core.predict(wanted) && wanted;
        this.#checkForLua();
      });
    }
  }

  drawTick(now = performance.now()): number {
    return this.#core.drawTick(now / 1000);
  }

  poses(now?: number, kind?: string): PoseTable {
    let table = this.#poses.get(kind);
    if (table === undefined) {
      if (kind !== undefined && !this.#schema.kinds.some(([name]) => name === kind)) {
        throw new TypeError(`there is no kind "${kind}"`);
      }
      table = new PoseTable(kind);
      this.#poses.set(kind, table);
    }
    return table.fill(this.#core, this.entities, this.drawTick(now));
  }

  choices(kind: string, field: string): readonly string[] {
    const fields = this.#schema.kinds.find(([name]) => name === kind)?.[1];
    const choices = fields?.find(([name]) => name === field)?.[4];
    if (choices === undefined || choices.length === 0) {
      throw new TypeError(`there is no kind "${kind}" with a field "${field}" that holds an enum`);
    }
    return Object.freeze(choices);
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
    } else if (name === "map" && this.map !== null) {
      guarded(() => (handler as AnyHandlers["map"])(this.map));
    } else if (name === "scene" && this.#announcedScene) {
      guarded(() => (handler as AnyHandlers["scene"])(this.#announcedScene as Scene));
    } else if (name === "close" && closed !== null) {
      guarded(() => (handler as AnyHandlers["close"])(...closed));
    }
    return () => {
      handlers[name] = handlers[name].filter((other) => other !== handler);
    };
  }

  async send(command: string, args: object = {}): Promise<Answer> {
    if (this.#closed !== null) {
      throw new Error(`disconnected: ${this.#closed}`);
    }
    const [number, values] = this.#prepare(command, args);
    if (!this.#core.hasSchema()) {
      if (this.#stranded.length === MOST_UNANSWERED) {
        throw new Error(`${MOST_UNANSWERED} commands are unanswered`);
      }
      return new Promise((resolve, reject) => this.#stranded.push({ resolve, reject }));
    }
    return new Promise((resolve, reject) =>
      this.#act(() => this.#unanswered.set(this.#core.send(number, values), { resolve, reject })),
    );
  }

  input(command: string | null, args: object = {}): void {
    const [number, values] = command === null ? [-1, []] : this.#prepare(command, args);
    const holds = number >= 0 && !globalThis.document?.hidden;
    if (this.#closed === null && this.#core.hasSchema()) {
      this.#act(() => {
        this.#core.holdInput(holds ? number : -1, values);
        this.#metronome.run(holds);
      });
    }
  }

  join(scene: string, type?: string): Promise<Answer<null>> {
    return new Promise((resolve, reject) => {
      if (this.#closed !== null) {
        throw new Error(`disconnected: ${this.#closed}`);
      }
      this.#act(() => {
        this.#wishFor(scene, type);
        this.#wish = { resolve, reject };
      });
    });
  }

  scenes(type?: string) {
    return fetchScenes(this.#transport.url, type);
  }

  simulate(conditions: Conditions = {}): void {
    this.#transport.simulate(conditions);
  }

  close(): void {
    this.#end("closed by the page", "left");
  }

  #wishFor(scene: unknown, type: unknown = ""): void {
    for (const text of [scene, type]) {
      if (typeof text !== "string" || text.includes("\0")) {
        throw wrongType("a scene's name or type", "a string", text);
      }
    }
    this.#core.wish(scene as string, type as string);
  }

  #prepare(command: string, args: object): [number: number, values: Argument[]] {
    const number = this.#schema.commands.findIndex(([name]) => name === command);
    const shape = this.#schema.commands[number];
    if (shape === undefined) {
      throw new TypeError(`there is no command "${command}"`);
    }
    return [number, toArguments(shape, args)];
  }

  /** Does something in the present, sends what comes of it, and tells the page. */
  #act(action: () => void): void {
    try {
      this.#core.advance(seconds());
      action();
    } finally {
      this.#flush();
      this.#deliverNews();
    }
  }

  #checkForLua(): void {
    if (this.#lacksLua && this.#schema.hasPredictions) {
      this.#notices.missLua();
    }
  }

  #receive(packet: Uint8Array): void {
    try {
      this.#core.receive(packet, seconds());
    } catch (error) {
      this.#lose(new Loss((error as Error).message));
      return;
    }
    if (this.#state === "reconnecting" && this.#core.isConnected() && this.#core.hasSchema()) {
      const resumed = this.stats.sessions === this.#sessionsAtLoss;
      this.#state = "connected";
      this.#news.push(() => this.#tell("reconnect", resumed));
    }
    this.#flush();
    this.#deliverNews();
  }

  #flush(): void {
    if (this.#transport.isOpen) {
      this.#core.flush(seconds());
    }
  }

  #lose(loss: Loss): void {
    if (loss.final) {
      this.#end(loss.message, "failed");
      return;
    }
    try {
      this.#core.advance(seconds());
      this.#core.reconnect(); // now, so that it takes commands while the transport waits
    } catch (error) {
      const { message } = error as Error;
      this.#end(message, endings[this.#core.ending()] ?? "failed");
      return;
    }
    const [, isMove, patience] = this.#core.route();
    if (isMove) {
      this.#transport.follow();
    } else if (this.#opening !== null && !patience) {
      this.#end(loss.message, "failed");
    } else {
      this.#transport.redial(loss.leastWaitMs);
      if (this.#state === "connected" && this.#opening === null) {
        this.#state = "reconnecting";
        this.#sessionsAtLoss = this.stats.sessions;
        this.#news.push(() => this.#tell("disconnect", loss.message));
      }
    }
    this.#deliverNews();
  }

  #end(reason: string, ending: Ending): void {
    if (this.#closed !== null) {
      return;
    }
    this.#closed = reason;
    this.#state = "closed";
    this.#metronome.close();
    this.#transport.close();
    this.#identity.release?.();
    this.#opening?.reject(new Error(reason));
    for (const promised of [
      ...this.#unanswered.values(),
      ...this.#stranded.splice(0),
      this.#wish,
    ]) {
      promised?.reject(new Error(`disconnected: ${reason}`));
    }
    this.#unanswered.clear();
    this.#news.push(() => {
      this.#announcedClose = [reason, ending];
      this.#tell("close", reason, ending);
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

  /** As `#tell` would, but with no garbage, since a frame may move thousands. */
  #tellMoves(entities: HeldEntity[]): void {
    for (const entity of entities) {
      for (const handler of this.#handlers.change) {
        try {
          handler(entity, MOVE);
        } catch (error) {
          reportError(error);
        }
      }
    }
  }

  #ready(schema: Schema): void {
    const { scene } = schema;
    if (scene.name !== this.#schema?.scene.name) {
      this.#news.push(() => {
        this.#announcedScene = scene;
        this.#tell("scene", scene);
      });
    }
    this.#schema = schema;
    this.#scenery.take(0, 0, new Uint8Array());
    this.#metronome.run(false); // C has let go
    if (schema.hasInputs) {
      this.#metronome.followFrames();
    }
    this.#checkForLua();
    this.#opening?.resolve(this);
    this.#opening = null;
    for (const promised of this.#stranded.splice(0)) {
      promised.resolve({ ok: false, reason: NOT_RUN });
    }
    // The code after `await connect()` gets to add its handlers before the first event.
    setTimeout(() => {
      this.#holdingNews = false;
      this.#deliverNews();
    });
  }

  #seat(slot: number, entity: HeldEntity | undefined): void {
    if (slot >= 0) {
      this.#bySlot[slot] = entity;
    }
    for (const table of this.#poses.values()) {
      table.spoil();
    }
  }

  #enter(id: number, slot: number, kind: number, owned: boolean, fields: Fields): void {
    const [name] = this.#schema.kinds[kind] as Shape;
    const entity = new HeldEntity(this.#core, this.#blank, id, name, owned, fields);
    this.entities.set(id, entity);
    this.#seat(slot, entity);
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

  #moves(slots: Int32Array): void {
    const entities = new Array<HeldEntity>(slots.length);
    for (let at = 0; at < slots.length; at++) {
      entities[at] = this.#bySlot[slots[at] as number] as HeldEntity;
    }
    this.#news.push(() => this.#tellMoves(entities));
  }

  #match(id: number, slot: number, formerly: number): void {
    this.#seat(slot, this.entities.get(id));
    for (const shape of this.#schema.kinds.filter(hasReferences)) {
      for (const { kind, fields } of this.entities.values()) {
        if (kind === shape[0]) {
          redirect(shape, fields, formerly, id);
        }
      }
    }
  }

  #leave(id: number, slot: number): void {
    const entity = this.entities.get(id) as HeldEntity;
    HeldEntity.release(entity);
    this.entities.delete(id);
    this.#seat(slot, undefined);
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

  #verdict(reason: string | null): void {
    this.#wish?.resolve(reason === null ? { ok: true, result: null } : { ok: false, reason });
  }

  #listener(): Listener {
    return {
      ready: this.#ready.bind(this),
      enter: this.#enter.bind(this),
      change: this.#change.bind(this),
      moves: this.#moves.bind(this),
      match: this.#match.bind(this),
      leave: this.#leave.bind(this),
      event: this.#event.bind(this),
      answer: this.#answer.bind(this),
      verdict: this.#verdict.bind(this),
      log: (line, isStop) => this.#notices.tell(line, isStop),
      scenery: (...piece) => this.#scenery.take(...piece),
      packet: (bytes) => this.#transport.send(bytes),
    };
  }
}
