// A bare netcode client on loopback. It shares no code with the server.
import assert from "node:assert/strict";
import { createCipheriv, createDecipheriv } from "node:crypto";
import dgram from "node:dgram";
import { once } from "node:events";

export const [DENIED, CHALLENGE, RESPONSE, KEEP_ALIVE, PAYLOAD, DISCONNECT] = [1, 2, 3, 4, 5, 6];

const CIPHER = "chacha20-poly1305";

/** What a token tells its holder. */
export function readToken(token) {
  const addresses = [];
  let at = 1093;
  while (addresses.length < token.readUInt32LE(1089)) {
    const ipv4 = token[at++] === 1;
    const host = token.subarray(at, at + (ipv4 ? 4 : 16));
    const groups = ipv4 ? [] : [0, 2, 4, 6, 8, 10, 12, 14].map((i) => host.readUInt16LE(i));
    const text = ipv4 ? host.join(".") : `[${groups.map((n) => n.toString(16)).join(":")}]`;
    at += host.length + 2;
    addresses.push(new URL(`udp://${text}:${token.readUInt16LE(at - 2)}`).host);
  }
  return {
    context: token.subarray(0, 21),
    request: Buffer.concat([Buffer.of(0), token.subarray(0, 21), token.subarray(29, 1085)]),
    lifetime: Number(token.readBigUInt64LE(29) - token.readBigUInt64LE(21)),
    timeout: token.readInt32LE(1085),
    addresses,
    sendKey: token.subarray(at, at + 32),
    receiveKey: token.subarray(at + 32, at + 64),
  };
}

export class NetcodeClient {
  arrived = []; // datagrams not yet taken
  #sequence = 0;

  /** The socket is connected, so it hears only from the address that it asked. */
  static async open(t, port, token, host = "127.0.0.1") {
    const self = Object.assign(new NetcodeClient(), readToken(token));
    self.socket = dgram.createSocket(host.includes(":") ? "udp6" : "udp4");
    self.socket.on("message", (datagram) => self.arrived.push(datagram)).on("error", () => {});
    t.after(() => self.socket.close());
    self.socket.connect(port, host);
    await once(self.socket, "connect");
    return self;
  }

  static async connect(...args) {
    const self = await NetcodeClient.open(...args);
    assert.equal(await self.shakeHands(), KEEP_ALIVE);
    return self;
  }

  #cipher(create, key, prefix, sequence) {
    const nonce = Buffer.alloc(12);
    sequence.copy(nonce, 4);
    const cipher = create(CIPHER, key, nonce, { authTagLength: 16 });
    return cipher.setAAD(Buffer.concat([this.context, Buffer.of(prefix)]));
  }

  seal(type, body = Buffer.alloc(0)) {
    const head = Buffer.of(0x20 | type, this.#sequence & 0xff, this.#sequence >> 8);
    this.#sequence++;
    const cipher = this.#cipher(createCipheriv, this.sendKey, head[0], head.subarray(1));
    return Buffer.concat([head, cipher.update(body), cipher.final(), cipher.getAuthTag()]);
  }

  send(type, body) {
    return this.sendRaw(this.seal(type, body));
  }

  sendRaw(datagram) {
    return new Promise((resolve) => this.socket.send(datagram, resolve));
  }

  /** The next packet, or the next of one type. */
  async receive(wanted) {
    const signal = AbortSignal.timeout(60_000);
    for (;;) {
      if (this.arrived.length === 0) await once(this.socket, "message", { signal });
      const datagram = this.arrived.shift();
      assert.ok(datagram.length <= 1225);
      const start = 1 + (datagram[0] >> 4);
      const sequence = datagram.subarray(1, start);
      const cipher = this.#cipher(createDecipheriv, this.receiveKey, datagram[0], sequence);
      cipher.setAuthTag(datagram.subarray(-16));
      const body = Buffer.concat([cipher.update(datagram.subarray(start, -16)), cipher.final()]);
      const type = datagram[0] & 0x0f;
      if (wanted === undefined || type === wanted) return { type, body, size: datagram.length };
    }
  }

  /** Repeats a datagram until an answer of one of these types comes, which must be smaller. */
  async ask(datagram, types) {
    this.sendRaw(datagram);
    const timer = setInterval(() => this.sendRaw(datagram), 500);
    try {
      let answer = await this.receive();
      while (!types.includes(answer.type)) answer = await this.receive();
      assert.ok(answer.size < datagram.length);
      return answer;
    } finally {
      clearInterval(timer);
    }
  }

  /** Gives KEEP_ALIVE or DENIED. */
  async shakeHands() {
    const { type, body } = await this.ask(this.request, [CHALLENGE, DENIED]);
    if (type === DENIED) return type;
    return (await this.ask(this.seal(RESPONSE, body), [KEEP_ALIVE, DENIED])).type;
  }
}
