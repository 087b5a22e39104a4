// Players of caravan: the web client itself, under Node, noting what it is told of each command.
import assert from "node:assert/strict";
import fs from "node:fs";
import path from "node:path";
import { setTimeout as sleep } from "node:timers/promises";
import { pathToFileURL } from "node:url";
import {
  addEventListener,
  removeEventListener,
  reportError,
  WebSocket,
} from "../../web/package/globals-node.js";
import { makeFolder, program } from "../cli/program.mjs";
import { clusterFlag, eventually, json, replayAll } from "./rig.mjs";

// It finds its WebAssembly beside itself, with fetch.
const web = path.join(path.dirname(path.resolve(program)), "web");
const copy = makeFolder({ "tellus.mjs": fs.readFileSync(path.join(web, "tellus.js")) });
const fetchFromNetwork = fetch;
globalThis.fetch = async (url, options) =>
  String(url).startsWith("file:")
    ? new Response(fs.readFileSync(path.join(web, path.basename(String(url)))))
    : fetchFromNetwork(url, options);
Object.assign(globalThis, { addEventListener, removeEventListener, reportError, WebSocket });
export const { connect } = await import(pathToFileURL(path.join(copy, "tellus.mjs")));

export const enter = (url, name) =>
  connect(url, { name, credential: name.padEnd(32, "."), predict: false });

const PLACES = ["main", ...[..."abcde"].map((letter) => `camp-${letter}`)];

export class Trader {
  confirmed = []; // labels of items
  undone = []; // those of which it was told that they were not made
  asked = new Set();
  heard = []; // when each confirmation came
  moves = 0;
  #roams = true;
  #isSettled = false;
  #plays = true;
  #turns = 0;

  /** It plays until it is stopped. Its choices follow from its number. */
  static async start(url, number) {
    const self = new Trader();
    self.name = `trader-${number}`;
    self.number = number;
    self.client = await enter(url, self.name);
    self.client.on("scene", () => self.moves++);
    self.client.on("close", (reason) => {
      self.failure ??= self.#plays ? reason : undefined;
    });
    self.playing = self.#play().catch((error) => {
      self.failure ??= self.#plays ? error.message : undefined;
    });
    return self;
  }

  /** It leaves any tent, and travels no more. During a move, its items would be in a letter. */
  async settle() {
    this.#roams = false;
    await this.until("settle", () => this.#isSettled);
  }

  until(what, look) {
    return eventually(`${this.name} to ${what}`, () => {
      assert.equal(this.failure, undefined, this.name);
      return look();
    });
  }

  async stop() {
    this.#plays = false;
    this.client.close();
    await this.playing;
  }

  async #send(command, args) {
    const answer = await this.client.send(command, args);
    if (answer.ok) this.heard.push(performance.now());
    return answer;
  }

  async #make() {
    const label = `${this.name}/${this.#turns}`;
    this.asked.add(label);
    const { ok, reason } = await this.#send("make", { label });
    if (ok) this.confirmed.push(label);
    else if (/did not run/.test(reason)) this.undone.push(label);
  }

  // One trip in seven is to a tent, which closes behind it.
  #travel() {
    const trip = (this.#turns >> 3) * (1 + (this.number % 5)) + this.number;
    return this.#send("travel", { to: PLACES[trip % 7] ?? `tent-${this.number}-${this.#turns}` });
  }

  async #stay() {
    const { ok } = await this.#send("rest");
    if (this.client.scene.type === "tent") await this.#send("travel", { to: "main" });
    else this.#isSettled ||= ok;
  }

  async #play() {
    for (; this.#plays; this.#turns++) {
      const step = this.#turns % 8;
      if (step === 7) await (this.#roams ? this.#travel() : this.#stay());
      else if (step % 3 === 0) await this.#make();
      else await this.#send(step === 4 ? "trade" : "ping");
      await sleep(60);
    }
  }
}

/** Until each has changed scene so many times more. */
export function travel(traders, times) {
  const go = (trader, goal) => trader.until("travel", () => trader.moves >= goal);
  return Promise.all(traders.map((trader) => go(trader, trader.moves + times)));
}

/** Exports and replays a stopped cluster, holds it to what its traders were told, and counts its items. */
export async function audit(nats, traders) {
  const folder = path.join(makeFolder({}), "world");
  await json("export", folder, clusterFlag(nats));
  const entities = Object.values(await replayAll(folder)).flatMap((world) => world.entities);
  const named = (kind, field) =>
    entities.filter((one) => one.kind === kind).map(({ fields }) => fields[field]);

  assert.deepEqual(named("trader", "name").sort(), traders.map(({ name }) => name).sort());
  assert.equal(new Set(entities.map(({ id }) => id)).size, entities.length);
  const items = new Set(named("item", "label"));
  assert.equal(items.size, named("item", "label").length, "an item was doubled");
  const lost = traders.flatMap(({ confirmed }) => confirmed).filter((one) => !items.has(one));
  assert.deepEqual(lost, [], "lost");
  const denied = traders.flatMap(({ undone }) => undone).filter((one) => items.has(one));
  assert.deepEqual(denied, [], "said not to have been made");
  assert.ok([...items].every((label) => traders.some(({ asked }) => asked.has(label))));
  assert.ok(traders.every(({ client }) => client.stats.mismatches === 0));
  return items.size;
}
