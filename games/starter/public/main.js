// The page: it draws what the server tells it, and sends what the player asks for.
import { connect } from "/tellus/tellus.js";

const YARD = 10; // metres from the middle to each edge, as in main.lua
const SCALE = 40; // pixels a metre

const canvas = /** @type {HTMLCanvasElement} */ (document.querySelector("canvas"));
const pen = /** @type {CanvasRenderingContext2D} */ (canvas.getContext("2d"));
const news = /** @type {HTMLElement} */ (document.querySelector("#news"));

/** Names come from other players, so they are shown as text and never as HTML. */
function tell(text = "") {
  news.textContent = text;
}

const name = new URLSearchParams(location.search).get("name") || "guest";
const client = await connect("/ws", { name }).catch((error) => {
  tell(`Could not connect: ${error.message}`);
  throw error;
});

client.on("enter", (entity) => {
  if (entity.kind === "runner" && entity.owned) tell(`You are ${entity.fields.name}.`);
});

// The client gets a lost connection back by itself, unless it closes.
client.on("disconnect", () => tell("Reconnecting…"));
client.on("reconnect", () => tell("Connected again."));
client.on("close", (reason, ending) => {
  const why =
    ending === "replaced" ? "The game is open in another tab" : `Disconnected (${reason})`;
  tell(`${why}. Reload this page to join again.`);
});
client.on("event", (event) => {
  if (event.name === "scored") tell(`${event.args.name} took a coin.`);
});

/** From a share of the canvas's width or height to a coordinate inside the yard. */
function toMetres(share = 0) {
  return Math.max(-YARD, Math.min(YARD, ((share - 0.5) * canvas.width) / SCALE));
}

canvas.addEventListener("pointerdown", async (event) => {
  if (client.state === "closed") return;
  const x = toMetres(event.offsetX / canvas.clientWidth);
  const y = toMetres(event.offsetY / canvas.clientHeight);
  const answer = await client.send("run", { x, y });
  if (!answer.ok) tell(answer.reason);
});

function drawDisc(radius = 1, color = "white") {
  pen.fillStyle = color;
  pen.beginPath();
  pen.arc(0, 0, radius * SCALE, 0, 2 * Math.PI);
  pen.fill();
}

requestAnimationFrame(function draw(now) {
  pen.clearRect(0, 0, canvas.width, canvas.height);
  pen.globalAlpha = client.state === "connected" ? 1 : 0.4;
  pen.font = "22px system-ui";
  pen.textAlign = "center";
  for (const entity of client.entities.values()) {
    const { x, y } = entity.pose(now); // smoothed between ticks
    pen.save();
    pen.translate(canvas.width / 2 + x * SCALE, canvas.height / 2 + y * SCALE);
    if (entity.kind === "coin") {
      drawDisc(0.3, "gold");
    } else if (entity.kind === "runner") {
      drawDisc(0.5, entity.owned ? "white" : "lightskyblue");
      pen.fillText(`${entity.fields.name}: ${entity.fields.score}`, 0, -0.7 * SCALE);
    }
    pen.restore();
  }
  requestAnimationFrame(draw);
});
