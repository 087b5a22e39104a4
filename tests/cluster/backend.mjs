// A game's backend, which calls into the scenes of a cluster.
import { clusterFlag, eventually } from "./rig.mjs";

const TOKEN = "the-backend's-own-token";

export const flagsFor = (nats) => [clusterFlag(nats), `--backend-token=${TOKEN}`];

export function call(server, name, scene) {
  const url = new URL(`/tellus/backend/${name}?scene=${scene}`, server.url);
  return fetch(url, {
    method: "POST",
    headers: { Authorization: `Bearer ${TOKEN}` },
    redirect: "manual",
  });
}

export const resultOf = async (server, name, scene = "main") =>
  (
    await eventually(name, async () => {
      const response = await call(server, name, scene);
      return response.ok && response.json();
    })
  ).result;
