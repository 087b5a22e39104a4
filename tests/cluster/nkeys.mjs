// A NATS operator of the test's own, with an account that has JetStream, and users' .creds files.
import { generateKeyPairSync, sign } from "node:crypto";

const [OPERATOR, ACCOUNT, USER, SEED] = [14, 0, 20, 18].map((letter) => letter << 3);

/** With a CRC-16 after them, in base 32. */
function spell(bytes) {
  let crc = 0;
  for (const byte of bytes) {
    crc ^= byte << 8;
    for (let i = 0; i < 8; i++) crc = ((crc << 1) ^ (crc & 0x8000 ? 0x1021 : 0)) & 0xffff;
  }
  return [...bytes, crc & 255, crc >> 8]
    .map((byte) => byte.toString(2).padStart(8, "0"))
    .join("")
    .match(/.{1,5}/g)
    .map((bits) => "ABCDEFGHIJKLMNOPQRSTUVWXYZ234567"[Number.parseInt(bits.padEnd(5, "0"), 2)])
    .join("");
}

function makeKey(role) {
  const { privateKey } = generateKeyPairSync("ed25519");
  const { x, d } = privateKey.export({ format: "jwk" });
  return {
    privateKey,
    id: spell([role, ...Buffer.from(x, "base64url")]),
    seed: spell([SEED | (role >> 5), (role & 31) << 3, ...Buffer.from(d, "base64url")]),
  };
}

function vouch(issuer, subject, nats) {
  const claims = { iss: issuer.id, sub: subject.id, iat: 1, nats: { ...nats, version: 2 } };
  const signed = [{ typ: "JWT", alg: "ed25519-nkey" }, claims]
    .map((part) => Buffer.from(JSON.stringify(part)).toString("base64url"))
    .join(".");
  return `${signed}.${sign(null, Buffer.from(signed), issuer.privateKey).toString("base64url")}`;
}

/** Gives a server's configuration, and the .creds of a user whom it knows and of one it does not. */
export function makeOperator() {
  const operator = makeKey(OPERATOR);
  const [system, game, foreign] = [1, 2, 3].map(() => makeKey(ACCOUNT));
  const free = { subs: -1, data: -1, payload: -1 };
  const admit = (account, more) =>
    `${account.id}: ${vouch(operator, account, { type: "account", limits: { ...free, conn: -1, imports: -1, exports: -1, wildcards: true, ...more } })}`;
  const block = (name, text) => `-----BEGIN ${name}-----\n${text}\n------END ${name}------\n`;
  const credentials = (account, user = makeKey(USER)) =>
    block("NATS USER JWT", vouch(account, user, { type: "user", ...free })) +
    block("USER NKEY SEED", user.seed);
  return {
    "nats.conf": `
      operator: ${vouch(operator, operator, { type: "operator" })}
      system_account: ${system.id}
      resolver: MEMORY
      resolver_preload: {
        ${admit(system)}
        ${admit(game, { disk_storage: -1, streams: -1 })}
      }`,
    "good.creds": credentials(game),
    "bad.creds": credentials(foreign),
  };
}
