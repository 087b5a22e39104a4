// What each kind and each of its fields costs, and each event, the dearest first.
import { type Id, read } from "./api.ts";
import { brief, button, byteRate, element, make, type Row, Table, whole } from "./dom.ts";
import { inspect } from "./inspector.ts";

interface Field {
  readonly name: string;
  readonly bytes: number;
  readonly changes: number;
  readonly jitter?: { readonly share: number; readonly example: Id };
}

/** Or all the events, as if they were the fields of one more. */
interface Kind {
  readonly name: string;
  readonly entities?: number;
  readonly fields: Field[];
}

const table = new Table(
  element("bandwidth"),
  ["Field or event", "#Bytes", "#Times/s", ""],
  "Nothing is changing.",
);

const total = ({ fields }: Kind, key: "bytes" | "changes"): number =>
  fields.reduce((sum, field) => sum + field[key], 0);

function warning({ jitter }: Field): Node | string {
  if (!jitter) return "";
  const words = `jitters: ${whole(100 * jitter.share)}% of changes turn back, as in `;
  const example = button(
    `entity ${jitter.example}`,
    () => inspect("entity", jitter.example),
    "link",
  );
  return make("span", "warning", words, example);
}

function rowsOf(kind: Kind): Row[] {
  const count =
    kind.entities === undefined ? "" : make("span", "dim", `${whole(kind.entities)} in the world`);
  const sums = [byteRate(total(kind, "bytes")), brief(total(kind, "changes"))];
  const fields = kind.fields.sort((a, b) => b.bytes - a.bytes);
  return [
    { key: kind.name, className: "group", cells: [kind.name, ...sums, count] },
    ...fields.map((field) => ({
      key: `${kind.name}\n${field.name}`,
      className: "member",
      cells: [field.name, byteRate(field.bytes), brief(field.changes), warning(field)],
    })),
  ];
}

export async function refreshBandwidth(): Promise<void> {
  const { kinds, events } = await read<{ kinds: Kind[]; events: Field[] }>("bandwidth");
  const changing = [...kinds, { name: "(events)", fields: events }].filter(
    ({ fields }) => fields.length > 0,
  );
  table.show(changing.sort((a, b) => total(b, "bytes") - total(a, "bytes")).flatMap(rowsOf));
}
