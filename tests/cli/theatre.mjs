// Recordings, and the remote control of `tellus replay --serve`.
import assert from "node:assert/strict";
import { setTimeout as sleep } from "node:timers/promises";
import { listening, start } from "./program.mjs";
import { newData, runJson } from "./saved.mjs";

export async function record(game, ...args) {
  const data = newData();
  await runJson(game, "--data", data, ...args);
  return data;
}

/** A server, with `ask` for one request of its remote, and `reaches` to wait for a state. */
export async function screen(t, data, ...args) {
  const server = await listening(t, start(["replay", data, "--serve", "--port", "0", ...args]));
  server.ask = async (order = "state") => {
    const method = order === "state" ? "GET" : "POST";
    const response = await fetch(new URL(`/tellus/remote/${order}`, server.url), { method });
    assert.equal(response.status, 200, order);
    return response.json();
  };
  server.reaches = async (look = () => true) => {
    for (const deadline = Date.now() + 60_000; ; await sleep(10)) {
      const state = await server.ask();
      if (state.seeking === null && look(state)) return state;
      assert.ok(Date.now() < deadline, `never ${look}: ${JSON.stringify(state)}`);
    }
  };
  server.obeys = (order) => server.ask(order).then(() => server.reaches());
  return server;
}
