// A Node program that walks in meadow, stays through a restart, and must then end by itself.
import { connect } from "tellus";

const client = await connect(process.argv[2], { name: "Ann" });
const hero = await new Promise((found) => client.on("enter", (each) => each.owned && found(each)));
const { ok } = await client.send("walk", { x: 1, y: 1 });
console.log(`${hero.fields.name}: ${ok}, with ${client.stats.predictions} predicted`);

await new Promise((back) => client.on("reconnect", back));
console.log(`back: ${(await client.send("say", { text: "Hello" })).ok}`);
client.close();
