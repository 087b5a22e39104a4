// Bare HTTP and WebSocket peers on loopback, free to break the rules.
import assert from "node:assert/strict";
import { createHash, randomUUID } from "node:crypto";
import { once } from "node:events";
import http from "node:http";
import net from "node:net";
import { startBots } from "./program.mjs";

// The first bytes of frames.
export const TEXT = 0x81;
export const BINARY = 0x82;
export const CLOSE = 0x88;

export const UPGRADE =
  "Connection: Upgrade\r\nUpgrade: websocket\r\nSec-WebSocket-Version: 13\r\n" +
  "Sec-WebSocket-Key: AAAAAAAAAAAAAAAAAAAAAA==\r\n";

export async function connect(port, host = "127.0.0.1") {
  const socket = net.connect(port, host);
  await once(socket, "connect");
  return socket.on("error", () => {}); // being cut off shows as the end of what is read
}

/** Sends bytes just as they are, and gives all that comes back. */
export async function exchange(port, bytes, host) {
  const socket = await connect(port, host);
  const chunks = [];
  socket.on("data", (chunk) => chunks.push(chunk)).write(bytes);
  await new Promise((resolve) => socket.on("close", resolve));
  const all = Buffer.concat(chunks);
  const split = all.indexOf("\r\n\r\n");
  const head = all.toString("latin1", 0, split);
  return {
    status: Number(head.split(" ")[1] ?? 0),
    header: (name) => head.match(new RegExp(`^${name}: (.*)$`, "im"))?.[1],
    body: all.subarray(split + 4),
  };
}

export function request(port, target, { method = "GET", headers = "", host } = {}) {
  return exchange(port, `${method} ${target} HTTP/1.1\r\nHost: test\r\n${headers}\r\n`, host);
}

export function post(port, target, body, { headers = "", host } = {}) {
  const length = `Content-Length: ${Buffer.byteLength(body)}\r\n`;
  const head = `POST ${target} HTTP/1.1\r\nHost: test\r\n${length}${headers}\r\n`;
  return exchange(port, Buffer.concat([Buffer.from(head), Buffer.from(body)]), host);
}

export async function guestToken(port, { credential = randomUUID(), name = "Ann", host } = {}) {
  const { status, body } = await post(port, "/join", `${credential}\n${name}`, { host });
  assert.equal(status, 200, String(body));
  return body;
}

/** A client's frame has a mask, which here is all zero. */
export function frame(first, payload, { size = payload.length, masked = true } = {}) {
  const length = Buffer.alloc(8);
  length.writeBigUInt64BE(BigInt(size));
  const [code, bytes] = size < 126 ? [size, 0] : size < 65536 ? [126, 2] : [127, 8];
  const head = [first, code | (masked ? 0x80 : 0), ...length.subarray(8 - bytes)];
  return Buffer.concat([Buffer.from(head), Buffer.alloc(masked ? 4 : 0), Buffer.from(payload)]);
}

function splitFrame(bytes) {
  const code = bytes[1] & 0x7f;
  const maskAt = code < 126 ? 2 : code === 126 ? 4 : 10;
  const start = maskAt + (bytes[1] & 0x80 ? 4 : 0);
  if (bytes.length < start) return undefined;
  const end = start + (code < 126 ? code : bytes.readUInt16BE(maskAt - 2));
  const size = code === 127 ? start + bytes.readUInt32BE(6) : end;
  if (bytes.length < size) return undefined;
  const unmask = (byte, i) => (start > maskAt ? byte ^ bytes[maskAt + (i % 4)] : byte);
  return { first: bytes[0], payload: Buffer.from(bytes.subarray(start, size).map(unmask)), size };
}

/** Frames until the connection ends. */
export async function* frames(socket) {
  let bytes = Buffer.alloc(0);
  for await (const chunk of socket) {
    bytes = Buffer.concat([bytes, chunk]);
    for (let next = splitFrame(bytes); next; next = splitFrame(bytes)) {
      bytes = bytes.subarray(next.size);
      yield next;
    }
  }
}

/** Gives a socket from which nothing but the handshake has been read. */
export async function upgrade(socket, { target = "/ws", host = "test", headers = "" } = {}) {
  socket.write(`GET ${target} HTTP/1.1\r\nHost: ${host}\r\n${UPGRADE}${headers}\r\n`);
  await once(socket, "readable");
  assert.match(String(socket.read()), /^HTTP\/1.1 101 .*\r\n\r\n$/s);
  return socket;
}

/** Likewise, with a token sent: by default a new guest's, and with `null` none. */
export async function openWebSocket(port, token) {
  const shown = token === undefined ? await guestToken(port) : token;
  const socket = await upgrade(await connect(port));
  if (shown !== null) socket.write(frame(BINARY, shown));
  return socket;
}

/** Reads up to the close frame, and hangs up. */
export async function readToClose(socket) {
  const messages = [];
  for await (const { first, payload } of frames(socket)) {
    if (first === BINARY) messages.push(payload);
    if (first === CLOSE) {
      return { code: payload.readUInt16BE(), reason: String(payload.subarray(2)), messages };
    }
  }
  assert.fail("the connection ended with no close frame");
}

/**
 * A server that hands each WebSocket to `handle`, or with no `handle` has none. A join gets what
 * `join` gives, which by default has the size of a token. Gives its URL.
 */
export async function mockServer(t, handle, join = () => Buffer.alloc(2048)) {
  const server = http.createServer(async ({ url }, response) =>
    url === "/join" ? response.end(await join()) : response.writeHead(404).end(),
  );
  if (handle) {
    server.on("upgrade", ({ headers }, socket) => {
      const accept = createHash("sha1")
        .update(`${headers["sec-websocket-key"]}258EAFA5-E914-47DA-95CA-C5AB0DC85B11`)
        .digest("base64");
      socket.on("error", () => {});
      socket.write(
        "HTTP/1.1 101 Switching Protocols\r\nConnection: Upgrade\r\nUpgrade: websocket\r\n" +
          `Sec-WebSocket-Accept: ${accept}\r\n\r\n`,
      );
      handle(socket);
    });
  }
  await once(server.listen(0, "127.0.0.1"), "listening");
  t.after(() => server.close());
  return `http://127.0.0.1:${server.address().port}/`;
}

/** The first packet of a real client, so that no test need copy the protocol. */
export async function captureHello(t) {
  let greeting;
  const url = await mockServer(t, async (socket) => {
    let count = 0;
    for await (const { payload } of frames(socket)) {
      greeting = payload;
      if (++count === 2) break; // the first is the token
    }
  });
  await startBots(url, 1, 0).done;
  return greeting;
}

/** The same, as a frame. */
export const captureGreeting = async (t) => frame(BINARY, await captureHello(t));

/** Greets on an open WebSocket, and gives the first frame of the answer. It then hangs up. */
export async function greet(socket, greeting) {
  socket.write(greeting);
  for await (const { first, payload } of frames(socket)) {
    return first === CLOSE ? `${payload.readUInt16BE()} ${payload.subarray(2)}` : "welcome";
  }
}
