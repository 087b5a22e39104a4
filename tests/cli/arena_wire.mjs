// A client of the arena written from docs/protocol.md alone, which knows the game only by its
// message numbers. It reads messages, and notes whether a packet goes on to tell of entities.
import { EventEmitter, once } from "node:events";
import { BINARY, captureGreeting, frame, frames, openWebSocket } from "./peer.mjs";

const [ANSWER, EVENT] = [0, 1];
const TRAILER = 1;

class Reader {
  at = 0;

  constructor(bytes) {
    this.bytes = bytes;
  }

  bits(width) {
    let value = 0;
    for (let i = 0; i < width; i++, this.at++) {
      value += ((this.bytes[this.at >> 3] >> (this.at & 7)) & 1) * 2 ** i;
    }
    return value;
  }

  /** NaN if only zeros are left. */
  count() {
    let width = 0;
    while (!this.bits(1)) {
      if (this.at >= 8 * this.bytes.length) return NaN;
      width++;
    }
    return 2 ** width + this.bits(width) - 1;
  }

  padded(size) {
    const start = Math.ceil(this.at / 8);
    this.at = 8 * (start + size);
    return this.bytes.subarray(start, start + size);
  }
}

// What is written is a list of bits.
export const bits = (width, value) => Array.from({ length: width }, (_, i) => (value >> i) & 1);

function count(value) {
  const width = Math.floor(Math.log2(value + 1));
  return [...bits(width, 0), 1, ...bits(width, value + 1)];
}

function pack(list) {
  const bytes = Buffer.alloc(Math.ceil(list.length / 8));
  for (const [i, bit] of list.entries()) bytes[i >> 3] |= bit << (i & 7);
  return bytes;
}

function skipHeader(packet) {
  if (packet.count() === 1) {
    packet.count();
    packet.bits(64);
  } else {
    packet.bits(12);
    if (!packet.bits(1)) packet.count();
  }
}

/** Gives the fragments. Over a WebSocket they come in order, and an ack has no runs. */
function readChannel(packet) {
  const fragments = [];
  if (!packet.bits(1)) return fragments;
  if (packet.bits(1)) packet.bits(24 + 1);
  while (packet.bits(1)) {
    packet.bits(24);
    fragments.push(packet.padded(packet.count() + 1));
  }
  return fragments;
}

class Wire extends EventEmitter {
  /** The numbers of the events heard. */
  events = [];

  /** Whether each command was carried out. */
  answers = [];

  /** How many packets have had a section. */
  news = 0;

  #socket;
  #stream = Buffer.alloc(0);
  #read = 0;
  #written = 0;

  async listen(socket) {
    this.#socket = socket;
    for await (const { first, payload } of frames(socket)) {
      if (first === BINARY && payload[0] !== 0) this.#receive(new Reader(payload));
    }
  }

  #receive(packet) {
    skipHeader(packet);
    this.#stream = Buffer.concat([this.#stream, ...readChannel(packet)]);
    const lead = packet.count();
    this.news += Number(!Number.isNaN(lead) && lead !== TRAILER);
    for (let message = this.#nextMessage(); message; message = this.#nextMessage()) {
      const [type, number] = [message.count(), message.count()];
      if (type === EVENT) this.events.push(number);
      if (type === ANSWER) this.answers.push(!message.bits(1));
    }
    this.emit("packet");
  }

  #nextMessage() {
    const rest = new Reader(this.#stream.subarray(this.#read));
    const short = rest.bits(8);
    const size = short === 255 ? rest.bits(24) : short;
    const bytes = rest.padded(size);
    if (rest.at > 8 * rest.bytes.length) return undefined;
    this.#read += rest.at / 8;
    return new Reader(bytes);
  }

  async until(look) {
    while (!look()) await once(this, "packet", { signal: AbortSignal.timeout(60_000) });
  }

  /** `body` is the command's timing and row. Gives whether it was carried out. */
  async send(number, body) {
    const command = pack([...count(0), ...count(number), ...body]);
    const message = Buffer.from([command.length, ...command]);
    const ack = [1, ...bits(24, this.#stream.length), 0];
    const fragment = [1, ...bits(24, this.#written), ...count(message.length - 1)];
    const packet = Buffer.concat([pack([0, 1, ...ack, ...fragment]), message, pack([0])]);
    this.#socket.write(frame(BINARY, packet));
    this.#written += message.length;
    const index = this.answers.length;
    await this.until(() => this.answers.length > index);
    return this.answers[index];
  }
}

/** Joins, and waits for the first view. */
export async function wireTo(t, server) {
  const greeting = await captureGreeting(t);
  const socket = await openWebSocket(server.port);
  const wire = new Wire();
  wire.listen(socket).catch(() => {}); // which is how it ends, when the test does
  t.after(() => socket.destroy());
  socket.write(greeting);
  await wire.until(() => wire.news > 0);
  return wire;
}
