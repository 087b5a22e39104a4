// A page of a Vite project, which walks in meadow and shows how that went.
import { type Client, connect } from "tellus";

interface Meadow {
  kinds: { hero: { name: string } };
  commands: { walk: { x: number; y: number } };
  events: Record<string, never>;
}

const query = new URLSearchParams(location.search);

async function play(): Promise<string> {
  const options = { name: "Ann", predict: query.has("predict") };
  const client = await connect<Meadow>(query.get("server") ?? "", options);
  const name = await new Promise<string>((found) =>
    client.on("enter", (entity) => entity.owned && found(entity.fields.name)),
  );
  const { ok } = await client.send("walk", { x: 1, y: 1 });
  return `${name}: ${ok}, with ${client.stats.predictions} predicted`;
}

play().then(
  (outcome) => document.body.append(outcome),
  (error) => document.body.append(String(error)),
);

// @ts-expect-error: there is no such command, and the package's types must know that.
export const mistake = (client: Client<Meadow>) => client.send("fly", {});
