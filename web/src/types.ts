// The public types of the web client. docs/web.md describes how they are used.
import type { TiledMap } from "./map-types.ts";
import type { Cue, Queue } from "./queue.ts";
import type { Step } from "./step.ts";

/** A reference is its entity's id, or null. */
export type Scalar = boolean | number | string | null;

/** A list is an array, and a map is an object with no prototype. */
export type Value = Scalar | readonly Scalar[] | { readonly [key: string]: Scalar };

/** What a command's handler returned. Its lists and maps may hold others. */
export type Result = Scalar | readonly Result[] | { readonly [key: string]: Result };

/** What a game declares, by name. Pass your own to `connect` to have its names checked. */
export interface Game {
  kinds: Record<string, object>;
  commands: Record<string, object>;
  events: Record<string, object>;

  /** Of those commands that have one. */
  results?: Record<string, unknown>;
}

export interface AnyGame {
  kinds: Record<string, Record<string, Value>>;
  commands: Record<string, Record<string, Value | undefined>>;
  events: Record<string, Record<string, Value>>;
}

/** Metres, and degrees from +x towards +y. */
export interface Pose {
  readonly x: number;
  readonly y: number;
  readonly z: number;
  readonly facing: number;
}

/** The pose of `entities[i]` is `x[i]`, `y[i]`, `z[i]` and `facing[i]`. Those four may be longer. */
export interface Poses<E = Entity> {
  readonly entities: readonly E[];
  readonly x: Float64Array;
  readonly y: Float64Array;
  readonly z: Float64Array;
  readonly facing: Float64Array;

  /** Visits each with its pose, in one object that is filled in again for the next. */
  forEach(visit: (entity: E, pose: Pose) => void): void;
}

export interface Entity<Kind = string, Fields = Record<string, Value>> {
  /** Lasts while the entity stays in view. One that returns has a new id. */
  readonly id: number;
  readonly kind: Kind;
  readonly owned: boolean;

  /** Kept up to date. An owner-only field of another's entity is null. */
  readonly fields: Readonly<Fields>;

  /**
   * Where to draw the entity at a time from `performance.now()` or `requestAnimationFrame`.
   * The entity has one pose object, which this and `newestPose` fill in and return.
   */
  pose(now?: number): Pose;

  /** The last pose that the server sent, or how far along its step the server is thought to be. */
  newestPose(): Pose;

  /** The animation queue at the moment that `pose` draws, and that queue's newest step. */
  queue(now?: number): Queue;
  step(now?: number): Step;

  /** The last queue that the server sent, and its newest step. */
  newestQueue(): Queue;
  newestStep(): Step;

  /** Seconds since `step(now)` began, even if that was before the entity came into view. */
  elapsed(now?: number): number;

  /** How much of `step(now)` is done, from 0 to 1. */
  progress(now?: number): number;

  /**
   * Moves the entity's playhead towards `step(now)`, and so yields each cue once. The first is a
   * snap. Leaving the loop early keeps the rest for the next call.
   */
  cues(now?: number): Iterable<Cue>;
}

/** Any entity of a game. Testing its `kind` narrows its `fields`. */
export type EntityOf<G extends Game> = {
  [Kind in keyof G["kinds"]]: Entity<Kind, G["kinds"][Kind]>;
}[keyof G["kinds"]];

/** Any event of a game. Testing its `name` narrows its `args`. */
export type EventOf<G extends Game> = {
  [Name in keyof G["events"]]: { readonly name: Name; readonly args: G["events"][Name] };
}[keyof G["events"]];

export interface Change {
  /** The names of the fields that have new values. */
  readonly fields: readonly string[];
  readonly pose: boolean;
  readonly animation: boolean;
  readonly ownership: boolean;
}

export interface Handlers<G extends Game> {
  enter: (entity: EntityOf<G>) => void;
  change: (entity: EntityOf<G>, change: Change) => void;
  leave: (entity: EntityOf<G>) => void;
  event: (event: EventOf<G>) => void;

  /** There is another map to draw, or none. A new handler is told of any that there is. */
  map: (map: TiledMap | null) => void;

  /**
   * The player is in another scene. Every entity of the last has left, those of this one have yet
   * to enter, and no input is held. A new handler is told of the present one.
   */
  scene: (scene: Scene) => void;

  /** The connection is lost, and the client is trying to get it back. */
  disconnect: (reason: string) => void;

  /** It is back. Unless the session was `resumed`, every entity has left, to enter again. */
  reconnect: (resumed: boolean) => void;

  /** It has ended for good. */
  close: (reason: string, ending: Ending) => void;
}

export interface Scene {
  readonly name: string;
  readonly type: string;
}

export interface ListedScene extends Scene {
  readonly players: number;

  /** Zero is no limit. */
  readonly capacity: number;
}

export type State = "connected" | "reconnecting" | "closed";

/** "replaced": the player has logged in elsewhere. "left": the page called `close`. */
export type Ending = "left" | "kicked" | "banned" | "replaced" | "failed";

export type ResultOf<G extends Game, Name> = Name extends keyof G["results"]
  ? G["results"][Name]
  : Result;

export type Answer<R = Result> =
  { readonly ok: true; readonly result: R } | { readonly ok: false; readonly reason: string };

export interface Settings {
  readonly name: string;
  readonly tickRate: number;
  readonly viewRadius: number;
}

export interface Stats {
  readonly packetsReceived: number;
  readonly bytesReceived: number;
  readonly commandsAnswered: number;
  readonly digestsChecked: number;
  readonly mismatches: number;
  readonly sessions: number;
  readonly resumptions: number;

  /** Commands whose rule was run at once, and frames that proved some guess wrong. */
  readonly predictions: number;
  readonly corrections: number;

  /** Seconds by which drawing trails the newest news, and by which predictions run ahead of it. */
  readonly delay: number;
  readonly lead: number;
}

/** Of a simulated network. Each is zero if it is left out. */
export interface Conditions {
  /** Seconds that are added to a round trip, at most 2. */
  rtt?: number;

  /** The fraction of packets that are lost each way, at most 0.5. */
  loss?: number;
}

/**
 * Which of this browser's guests plays. "free": one that no other tab is playing. "browser": always
 * the first, so that a new tab replaces the old. "tab": one that is forgotten with the tab.
 */
export type GuestChoice = "free" | "browser" | "tab";

/** Gives a token's 2,048 bytes, or a response that holds them. */
export type TokenSource = (
  signal: AbortSignal,
) => BufferSource | Response | Promise<BufferSource | Response>;

export interface Options {
  /** The player's name, of at most 64 bytes; "guest". */
  name?: string;

  /** Seconds by which drawing trails the server, at most 0.5. By default it follows the jitter. */
  delay?: number;

  /**
   * By default the client predicts if the game has shared scripts. False starts with that off, and
   * true loads the Lua VM whatever the game has now.
   */
  predict?: boolean;

  /** Speak as over UDP, so that `simulate` can really drop packets. It costs more bytes; false. */
  lossy?: boolean;

  /** A scene to join, or else `connect` fails. By default, wherever the player was last. */
  scene?: string;

  /** The type with which to create that scene, if there is none. */
  sceneType?: string;

  // At most one of these three says who the player is.

  /** "free". */
  guest?: GuestChoice;

  /** A guest's secret that the page keeps: 32 to 128 printable ASCII characters, with no space. */
  credential?: string;

  /** For a game with its own backend. It is called for each attempt, and must give a new token. */
  token?: TokenSource;
}

export interface Client<G extends Game = AnyGame> {
  readonly settings: Settings;
  readonly state: State;
  readonly scene: Scene;

  /** All that is in view, by id. */
  readonly entities: ReadonlyMap<number, EntityOf<G>>;
  readonly avatar: EntityOf<G> | null;

  /** Empty while the player sees nothing. */
  readonly plane: string;

  /** What the game shows of that plane's map. The last stands until the next has all come. */
  readonly map: TiledMap | null;

  /** Of the newest packet. */
  readonly tick: number;
  readonly stats: Stats;

  /** Whether predicted commands are being predicted. Set it to stop, or to start again. */
  predicting: boolean;

  /** The moment that `pose(now)` draws, in ticks: the server's clock as estimated, less the delay. */
  drawTick(now?: number): number;

  /**
   * What `pose(now)` gives, for all that is in view or all of one kind, with no garbage for any of
   * them. Each call for the same kind fills in and returns the same object.
   */
  poses(now?: number): Poses<EntityOf<G>>;
  poses<Kind extends keyof G["kinds"] & string>(
    now: number | undefined,
    kind: Kind,
  ): Poses<Entity<Kind, G["kinds"][Kind]>>;

  /** The names, in order, of the enum that a field is or holds. Throws if there is none. */
  choices(kind: keyof G["kinds"] & string, field: string): readonly string[];

  /**
   * Adds a handler, and returns a function that removes it. An "enter" handler is first told of
   * all that is already in view, and a "close" handler of a connection that has already closed.
   */
  on<Name extends keyof Handlers<G>>(name: Name, handler: Handlers<G>[Name]): () => void;

  /**
   * Runs a command at most once, and waits for the connection if need be. Rejects if the arguments
   * do not fit the command, or if the client closes first.
   */
  send<Name extends keyof G["commands"] & string>(
    command: Name,
    args?: G["commands"][Name],
  ): Promise<Answer<ResultOf<G, Name>>>;

  /**
   * Holds an input, which is sent for each tick until another is held. `null` lets go, and so does
   * hiding the tab. Throws if the arguments do not fit the command.
   */
  input<Name extends keyof G["commands"] & string>(
    command: Name | null,
    args?: G["commands"][Name],
  ): void;

  /**
   * Asks for the player to be put in a public scene, or in "main". With a `type`, the scene is
   * created if there is none. It resolves once the client is there, or with the reason why the
   * player stays. Rejects if the name is no scene's, another is unanswered, or the client closes.
   */
  join(scene: string, type?: string): Promise<Answer<null>>;

  /** The game's public scenes, or those of one type, as the client's server lists them. */
  scenes(type?: string): Promise<ListedScene[]>;

  /** Makes the network seem worse than it is, from now on. With no conditions, it stops. */
  simulate(conditions?: Conditions): void;

  close(): void;
}
