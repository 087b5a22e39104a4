// The scenes and servers of a game that has several. The other panels show one scene.
import { read, scene } from "./api.ts";
import { brief, element, make, type Row, Table, whole } from "./dom.ts";

interface Scene {
  readonly name: string;
  readonly type: string;
  readonly players: number;
  readonly capacity: number;
  readonly state: "loading" | "running" | "stuck" | "elsewhere" | "stopped" | "asleep";
  readonly entities?: number;
  readonly tick_ms?: number;
  readonly url?: string;
}

interface Server {
  readonly name: string;
  readonly url: string;
  readonly scenes: number;
  readonly players: number;
  readonly is_this: boolean;
}

interface Realm {
  readonly scenes: readonly Scene[];
  readonly servers: readonly Server[];
  readonly found: number;
  readonly loaded: number;
  readonly has_scenes: boolean;
  readonly unready: string;
}

const find = element<HTMLInputElement>("find-scene");
const scenes = new Table(
  element("scenes"),
  ["Scene", "Type", "State", "#Players", "#Entities", "#Tick ms"],
  "None.",
);
const servers = new Table(element("servers"), ["Server", "#Scenes", "#Players"]);

/** To a dashboard: this server's, or the one at a URL, which asks for its own token. */
function link(label: string, query: string, url?: string): Node | string {
  if (url !== undefined && !/^https?:\/\//.test(url)) return label;
  const made = make("a", "", label);
  made.href = `${url === undefined ? "./" : `${url}tellus/dashboard/`}${query}`;
  return made;
}

function rowOf(one: Scene): Row {
  const shown = one.url !== undefined || one.entities !== undefined;
  const troubled = one.state === "stuck" || one.state === "stopped";
  return {
    key: one.name,
    className: one.name === (scene ?? "main") ? "chosen" : "",
    cells: [
      shown ? link(one.name, `?scene=${encodeURIComponent(one.name)}`, one.url) : one.name,
      one.type,
      make("span", troubled ? "bad" : "", one.url ? `at ${one.url}` : one.state),
      one.capacity > 0 ? `${one.players} of ${one.capacity}` : whole(one.players),
      one.entities === undefined ? "" : whole(one.entities),
      one.tick_ms === undefined ? "" : brief(one.tick_ms),
    ],
  };
}

export async function refreshScenes(): Promise<void> {
  const realm = await read<Realm>("scenes", { find: find.value.trim() || undefined });
  const listed = realm.found > realm.scenes.length ? `the first ${realm.scenes.length} of ` : "";
  element("realm").hidden = !realm.has_scenes;
  element("scenes-note").textContent =
    `${listed}${whole(realm.found)}; this server runs ${whole(realm.loaded)}`;
  element("unready").textContent = realm.unready && `Not ready: ${realm.unready}`;
  scenes.show([...realm.scenes].sort((a, b) => a.name.localeCompare(b.name)).map(rowOf));
  servers.show(
    realm.servers.map((one) => ({
      key: one.name,
      className: one.is_this ? "chosen" : "",
      cells: [link(one.url, "", one.url), whole(one.scenes), whole(one.players)],
    })),
  );
}
