// All that the world holds of one entity or player, as `tellus replay --dump` has it.
import { type Id, Refusal, read } from "./api.ts";
import { button, element, type Row, Table } from "./dom.ts";

type Sort = "entity" | "player";
type Facts = Readonly<Record<string, unknown>>;

const LINKS: Readonly<Record<string, Sort>> = { owner: "player", avatar: "entity" };
const LONGEST_VALUE = 20_000; // characters

const heading = element("subject");
const table = new Table(element("facts"), []);

let subject: { readonly sort: Sort; readonly id: string } | undefined;

export const inspectedEntity = (): string | undefined =>
  subject?.sort === "entity" ? subject.id : undefined;

export function inspect(sort: Sort, id: Id): void {
  subject = { sort, id: String(id) };
  heading.textContent = `${sort} ${id}`;
  table.show([]);
  element("world").scrollIntoView({ block: "nearest" });
  refreshInspector().catch(() => {}); // the next poll says what is wrong
}

function text(value: unknown): string {
  const json = JSON.stringify(value, null, 1).replace(/\n */g, " ");
  return json.length > LONGEST_VALUE ? `${json.slice(0, LONGEST_VALUE)}…` : json;
}

function rowsOf({ id: _, fields = {}, ...facts }: Facts): Row[] {
  const given = Object.entries(facts).filter(([, value]) => value !== null && text(value) !== "{}");
  const own = given.map(([name, value]) => {
    const sort = LINKS[name];
    const link = sort && button(`${sort} ${value}`, () => inspect(sort, value as Id), "link");
    return { key: name, cells: [name, link ?? text(value)] };
  });
  const declared = Object.entries(fields as Facts).map(([name, value]) => ({
    key: `.${name}`,
    className: "group",
    cells: [name, text(value)],
  }));
  return [...declared, ...own];
}

export async function refreshInspector(): Promise<void> {
  const asked = subject;
  if (!asked) return;
  try {
    const facts = await read<Facts>(asked.sort, { id: asked.id });
    if (asked !== subject) return;
    heading.textContent = `${facts.kind ?? asked.sort} ${asked.id}`;
    table.show(rowsOf(facts));
  } catch (error) {
    if (!(error instanceof Refusal) || error.isOfToken) throw error;
    if (asked !== subject) return;
    heading.textContent = error.message; // above what it last held
    subject = undefined;
  }
}

element("lookup").onsubmit = (event) => {
  event.preventDefault();
  inspect("entity", element<HTMLInputElement>("entity").value);
};
