// The panel that spoils the link, switches prediction, and shows what the client measures.
/** @import { ArenaClient } from "../types.ts" */
import { element, write } from "./dom.js";

const SAMPLE_MILLISECONDS = 250;
const SAMPLES = 8; // over which bytes a second are averaged

/** @param {string} id */
const input = (id) => /** @type {HTMLInputElement} */ (element(id));

/** @param {number} seconds */
const milliseconds = (seconds) => `${Math.round(1000 * seconds)} ms`;

/** @param {ArenaClient} client */
function showStats(client) {
  /** @type {{ time: number, bytes: number }[]} */
  const samples = [];
  setInterval(() => {
    const { bytesReceived, corrections, delay, lead } = client.stats;
    const newest = { time: performance.now() / 1000, bytes: bytesReceived };
    const oldest = samples[0];
    if (samples.push(newest) > SAMPLES) samples.shift();
    const rate = oldest ? (newest.bytes - oldest.bytes) / (newest.time - oldest.time) : 0;
    write(element("bytes"), `${Math.round(rate)} bytes/s`);
    write(element("corrections"), String(corrections));
    write(element("delay"), milliseconds(delay));
    write(element("lead"), milliseconds(lead));
  }, SAMPLE_MILLISECONDS);
}

/** @param {ArenaClient} client */
export function followNetwork(client) {
  const [rtt, loss, predict] = [input("rtt"), input("loss"), input("predict")];
  const simulate = () => {
    write(element("rtt-value"), `${rtt.value} ms`);
    write(element("loss-value"), `${loss.value}%`);
    client.simulate({ rtt: rtt.valueAsNumber / 1000, loss: loss.valueAsNumber / 100 });
  };
  rtt.oninput = simulate;
  loss.oninput = simulate;
  simulate();

  predict.checked = true;
  predict.onchange = () => {
    client.predicting = predict.checked;
  };

  // One who uses the mouse here wants the arrows and the space bar back for the game.
  element("network").onclick = ({ detail }) => {
    if (detail > 0) setTimeout(() => [rtt, loss, predict].map((control) => control.blur()));
  };
  showStats(client);
}
