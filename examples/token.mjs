// Issues connect tokens from a game's own backend, with nothing but Node. docs/identity.md shows
// it in use, and docs/netcode.md has the layout.
import { createCipheriv, randomBytes } from "node:crypto";
import { isIPv4 } from "node:net";

const VERSION_AND_PROTOCOL = Buffer.from("NETCODE 1.02\0Tellus\0\0");

/**
 * @param {number | bigint} value
 * @param {number} size In bytes, the least significant first.
 */
function number(value, size) {
  const bytes = Buffer.alloc(8);
  bytes.writeBigUInt64LE(BigInt(value));
  return bytes.subarray(0, size);
}

/** @param {string} address "192.0.2.1:7777" or "[2001:db8::1]:7777" */
function writeAddress(address) {
  const { hostname, port } = new URL(`udp://${address}`);
  if (!port || !(isIPv4(hostname) || hostname.startsWith("["))) {
    throw new TypeError(`${address} is no numeric address with a port`);
  }
  if (isIPv4(hostname)) {
    return Buffer.of(1, ...hostname.split(".").map(Number), ...number(Number(port), 2));
  }
  const [head, tail = []] = hostname
    .slice(1, -1)
    .split("::")
    .map((part) => part.match(/[^:]+/g) ?? []);
  const groups = [...head, ...Array(8 - head.length - tail.length).fill("0"), ...tail];
  const host = groups.map((group) => number(Number.parseInt(group, 16), 2));
  return Buffer.concat([Buffer.of(2), ...host, number(Number(port), 2)]);
}

/**
 * XChaCha20-Poly1305. Node has only the kind with a short nonce, for which this derives the key:
 * the first and last rows of one ChaCha20 block, less what the block started from.
 *
 * @param {Buffer} key
 * @param {Buffer} nonce 24 bytes.
 * @param {Buffer} plain
 * @param {Buffer} context
 */
function seal(key, nonce, plain, context) {
  const block = createCipheriv("chacha20", key, nonce.subarray(0, 16)).update(Buffer.alloc(64));
  const rows = Buffer.concat([block.subarray(0, 16), block.subarray(48)]);
  const start = Buffer.concat([Buffer.from("expand 32-byte k"), nonce.subarray(0, 16)]);
  for (let at = 0; at < 32; at += 4) {
    rows.writeUInt32LE((rows.readUInt32LE(at) - start.readUInt32LE(at)) >>> 0, at);
  }
  const shortNonce = Buffer.concat([Buffer.alloc(4), nonce.subarray(16)]);
  const cipher = createCipheriv("chacha20-poly1305", rows, shortNonce, { authTagLength: 16 });
  cipher.setAAD(context, { plaintextLength: plain.length });
  return Buffer.concat([cipher.update(plain), cipher.final(), cipher.getAuthTag()]);
}

/**
 * @typedef {object} Player
 * @property {number | bigint} account Who the player is, for good: 1 to 2^63 - 1.
 * @property {string} name 1 to 64 bytes.
 * @property {string[]} addresses Of the server, 1 to 32.
 * @property {number} [lifetime] Seconds in which to connect.
 * @property {number} [timeout] Seconds of silence that end a connection over UDP.
 */

/**
 * Gives 2,048 bytes, which let the player make one connection.
 *
 * @param {string} keyText What the server's key file holds.
 * @param {Player} player
 * @returns {Buffer}
 */
export function issueToken(keyText, { account, name, addresses, lifetime = 30, timeout = 10 }) {
  if (!/^[0-9a-f]{64}\s*$/i.test(keyText)) {
    throw new TypeError("a key is 64 hexadecimal digits");
  }
  if (!(account >= 1 && account < 2n ** 63n)) {
    throw new RangeError("an account is 1 to 2^63 - 1");
  }
  if (typeof account === "number" && !Number.isSafeInteger(account)) {
    throw new RangeError("an account is a whole number, and from 2^53 up a bigint");
  }
  if (name === "" || Buffer.byteLength(name) > 64 || name.includes("\0")) {
    throw new RangeError("a name is 1 to 64 bytes, none of them zero");
  }
  if (!Array.isArray(addresses) || addresses.length < 1 || addresses.length > 32) {
    throw new RangeError("a token names a list of 1 to 32 addresses");
  }
  const terms = Buffer.concat([
    number(timeout, 4),
    number(addresses.length, 4),
    ...addresses.map(writeAddress),
    randomBytes(64), // a key for each direction
  ]);
  const now = Math.floor(Date.now() / 1000);
  const expires = number(now + lifetime, 8);
  const nonce = randomBytes(24);
  const claim = Buffer.concat([number(account, 8), terms, Buffer.from(name)], 1008);
  const key = Buffer.from(keyText.trim(), "hex");
  const sealed = seal(key, nonce, claim, Buffer.concat([VERSION_AND_PROTOCOL, expires]));
  return Buffer.concat([VERSION_AND_PROTOCOL, number(now, 8), expires, nonce, sealed, terms], 2048);
}
