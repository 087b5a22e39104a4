// The players and their links.
import { type Id, read } from "./api.ts";
import { capture } from "./capture.ts";
import { askToKick } from "./deeds.ts";
import { button, byteRate, element, make, type Row, Table, whole } from "./dom.ts";
import { inspect } from "./inspector.ts";
import { follow, followed } from "./map.ts";

interface Player {
  readonly id: Id;
  readonly name: string;
  readonly link: "WebSocket" | "UDP" | "lingering";
  readonly in_view: number;
  readonly mismatches: number;
  readonly budget: number;
  readonly short: boolean;
  readonly round_trip: number | null;
  readonly loss: number | null;
  readonly sending: number | null;
  readonly receiving: number | null;
}

const find = element<HTMLInputElement>("find");
const sort = element<HTMLSelectElement>("sort");
const table = new Table(
  element("players"),
  ["#Id", "Name", "Link", "#Round trip", "#Loss", "#Sent", "#Received", "#In view", "", "#"],
  "Nobody.",
);

const shown = (figure: number | null, write: (figure: number) => string): string =>
  figure === null ? "–" : write(figure);

function remarks({ short, budget, mismatches }: Player): Node {
  const all = [
    short && `held to ${byteRate(budget)}`,
    mismatches > 0 && `mismatches: ${mismatches}`,
  ];
  return make("span", "warning", all.filter(Boolean).join("; "));
}

function rowOf(player: Player): Row {
  const name = player.name || `player ${player.id}`;
  const frame = button("Frame", () => capture(player.id, name));
  frame.disabled = player.link === "lingering";
  const view = button("View", () => follow(player.id, name));
  const kick = button("Kick", () => askToKick(player.id, name));
  return {
    key: `${player.id} ${name}`,
    className: player.id === followed() ? "chosen" : "",
    cells: [
      String(player.id),
      button(name, () => inspect("player", player.id), "link"),
      player.link,
      shown(player.round_trip, (time) => `${whole(time)} ms`),
      shown(player.loss, (share) => `${(100 * share).toFixed(1)}%`),
      shown(player.sending, byteRate),
      shown(player.receiving, byteRate),
      whole(player.in_view),
      remarks(player),
      make("span", "", view, frame, kick),
    ],
  };
}

export async function refreshPlayers(): Promise<void> {
  const query = { find: find.value.trim() || undefined, sort: sort.value };
  const { found, players } = await read<{ found: number; players: Player[] }>("players", query);
  table.show(players.map(rowOf));
  element("players-note").textContent =
    found > players.length ? `the first ${players.length} of ${whole(found)}` : "";
}
