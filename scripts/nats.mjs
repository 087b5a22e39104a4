// How to run NATS servers on loopback, for `make cluster` and the tests.
import { once } from "node:events";
import fs from "node:fs";
import net from "node:net";
import path from "node:path";
import { fileURLToPath } from "node:url";

/** What a NATS server logs once it takes clients. */
export const READY = /Server is ready/;

/** @returns {string} The one that setup.sh fetched, or else the system's. */
export function findNats() {
  const fetched = fileURLToPath(new URL("../fetched/bin", import.meta.url));
  const found = [fetched, ...(process.env.PATH ?? "").split(path.delimiter), "/usr/sbin"]
    .map((folder) => path.join(folder, "nats-server"))
    .find((file) => fs.existsSync(file));
  if (found === undefined) {
    throw new Error("nats-server is missing; `sh scripts/setup.sh cluster` fetches it");
  }
  return found;
}

/**
 * @param {number} count
 * @returns {Promise<number[]>}
 */
export async function freePorts(count) {
  const servers = Array.from({ length: count }, () => net.createServer().listen(0, "127.0.0.1"));
  await Promise.all(servers.map((server) => once(server, "listening")));
  const ports = servers.map((server) => /** @type {net.AddressInfo} */ (server.address()).port);
  await Promise.all(servers.map((server) => once(server.close(), "close")));
  return ports;
}

/**
 * The arguments of so many servers with JetStream, which keep their streams under a folder.
 * @param {number} count
 * @param {string} folder
 * @returns {Promise<{name: string, port: number, url: string, store: string, args: string[]}[]>}
 */
export async function planNats(count, folder) {
  const ports = await freePorts(2 * count);
  const routes = ports.slice(count).map((port) => `nats://127.0.0.1:${port}`);
  return ports.slice(0, count).map((port, i) => {
    const name = `nats-${i + 1}`;
    const alone = [`--name=${name}`, "--addr=127.0.0.1", `--port=${port}`, "--jetstream"];
    const together = ["--cluster_name=local", `--cluster=${routes[i]}`, `--routes=${routes}`];
    const store = path.join(folder, name);
    const args = [...alone, `--store_dir=${store}`, ...(count > 1 ? together : [])];
    return { name, port, url: `nats://127.0.0.1:${port}`, store, args };
  });
}
