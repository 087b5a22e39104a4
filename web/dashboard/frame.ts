// One captured frame: where its bits went, the bits of each packet, and a tree of what they mean.
// src/host/tap.h has the form of the data.

export interface Span {
  readonly start: number;
  readonly bits: number;
  readonly label: string;
  readonly value?: string;
  readonly entity?: string;
  /** Only of a span that has none within it. */
  readonly category?: string;
  readonly spans?: readonly Span[];
}

export interface Packet {
  readonly hex: string;
  readonly spans: readonly Span[];
}

export interface Frame {
  readonly tick: string;
  readonly player: string;
  readonly packets: readonly Packet[];
  readonly packets_left_out: number;
}

type Inspect = (entity: string) => void;

const BYTES_PER_LINE = 8;
const BITS_PER_LINE = 8 * BYTES_PER_LINE;
const LINE_HEIGHT = 18; // in pixels, as in frame.css
const LINES_SHOWN = 24;

const MEANINGS: Readonly<Record<string, string>> = {
  headers: "Each packet's number and tick",
  acknowledgements: "Which of the player's commands have arrived",
  messages: "Events, answers and all else that is sent reliably",
  addressing: "Which entities and fields follow, and against which baseline",
  motion: "Positions and facings",
  fields: "The values of entities' fields",
  animation: "Steps of animation queues",
  checks: "The digest, and the mark for prediction",
  padding: "Zeros up to a whole byte",
};

function make<Tag extends keyof HTMLElementTagNameMap>(
  tag: Tag,
  className: string,
  ...contents: (Node | string)[]
): HTMLElementTagNameMap[Tag] {
  const element = document.createElement(tag);
  element.className = className;
  element.append(...contents); // a string becomes a text node
  return element;
}

const count = (n: number, noun: string) => `${n.toLocaleString("en")} ${noun}${n === 1 ? "" : "s"}`;
const colourOf = (span: Span) => (span.category ? `frame-${span.category}` : "frame-parts");

/** The spans that hold a bit, outermost first. */
function pathTo(spans: readonly Span[] | undefined, bit: number): Span[] {
  if (!spans) return [];
  let low = 0;
  for (let high = spans.length; high - low > 1; ) {
    const middle = (low + high) >> 1;
    if ((spans[middle] as Span).start <= bit) low = middle;
    else high = middle;
  }
  const span = spans[low] as Span;
  return [span, ...pathTo(span.spans, bit)];
}

// ---- The summary

function addUp(spans: readonly Span[], totals: Map<string, number>): void {
  for (const { spans: within, category = "", bits } of spans) {
    if (within) addUp(within, totals);
    else totals.set(category, (totals.get(category) ?? 0) + bits);
  }
}

function summarise(frame: Frame): HTMLElement[] {
  const totals = new Map<string, number>();
  for (const packet of frame.packets) addUp(packet.spans, totals);
  const bytes = frame.packets.reduce((sum, packet) => sum + packet.hex.length / 2, 0);
  const bar = make("div", "frame-bar");
  const legend = make("ul", "frame-legend");
  for (const [category, bits] of [...totals].sort((a, b) => b[1] - a[1])) {
    const share = make("span", `frame-${category}`);
    const amount = `${count(bits, "bit")}, ${((100 * bits) / (8 * bytes)).toFixed(1)}%`;
    const item = make("li", `frame-${category}`, category, make("span", "frame-dim", amount));
    share.style.flexGrow = String(bits);
    share.title = `${category}: ${amount}`;
    item.title = MEANINGS[category] ?? "";
    bar.append(share);
    legend.append(item);
  }
  const rest = frame.packets_left_out;
  const heading =
    `Tick ${frame.tick}, to player ${frame.player}: ` +
    `${count(bytes, "byte")} in ${count(frame.packets.length, "packet")}` +
    (rest > 0 ? `, and ${count(rest, "more packet")} not captured` : "");
  return [make("p", "frame-heading", heading), bar, legend];
}

// ---- A packet's bits. Only the lines in sight have elements.

class Bits {
  readonly element = make("div", "frame-bits");
  readonly #lines = make("div", "frame-lines");
  readonly #packet: Packet;
  readonly #runs = new Map<Element, Span>();
  #lit: Span | undefined;

  constructor(packet: Packet) {
    const lines = Math.ceil(packet.hex.length / 2 / BYTES_PER_LINE);
    const all = make("div", "", this.#lines);
    all.style.height = `${lines * LINE_HEIGHT}px`;
    this.#packet = packet;
    this.element.style.maxHeight = `${LINES_SHOWN * LINE_HEIGHT}px`;
    this.element.append(all);
    this.element.addEventListener("scroll", () => this.#draw());
    this.#draw();
  }

  spanAt(target: EventTarget | null): Span | undefined {
    return this.#runs.get(target as Element);
  }

  light(span: Span | undefined): void {
    this.#lit = span;
    for (const [run, { start }] of this.#runs) {
      const lit = span !== undefined && start >= span.start && start < span.start + span.bits;
      run.classList.toggle("frame-lit", lit);
    }
  }

  /** Scrolls to a span, unless some of it is in sight. */
  bringIn(span: Span): void {
    const { scrollTop, clientHeight } = this.element;
    const top = Math.floor(span.start / BITS_PER_LINE) * LINE_HEIGHT;
    const bottom = Math.ceil((span.start + span.bits) / BITS_PER_LINE) * LINE_HEIGHT;
    if (bottom <= scrollTop || top >= scrollTop + clientHeight) {
      this.element.scrollTop = top - 2 * LINE_HEIGHT;
    }
  }

  #draw(): void {
    const first = Math.max(Math.floor(this.element.scrollTop / LINE_HEIGHT), 0);
    const total = Math.ceil(this.#packet.hex.length / 2 / BYTES_PER_LINE);
    const length = Math.min(total - first, LINES_SHOWN + 1);
    this.#runs.clear();
    this.#lines.style.top = `${first * LINE_HEIGHT}px`;
    this.#lines.replaceChildren(...Array.from({ length }, (_, i) => this.#drawLine(first + i)));
    this.light(this.#lit);
  }

  #drawLine(number: number): HTMLElement {
    const offset = number * BYTES_PER_LINE;
    const bytes =
      this.#packet.hex.slice(2 * offset, 2 * (offset + BYTES_PER_LINE)).match(/../g) ?? [];
    const digits = bytes
      .flatMap((byte) => [...Number.parseInt(byte, 16).toString(2).padStart(8, "0")].reverse())
      .join("");
    const runs = make("span", "frame-runs");
    for (let at = 0; at < digits.length; ) {
      const span = pathTo(this.#packet.spans, 8 * offset + at).pop() as Span;
      const end = span.start + span.bits - 8 * offset;
      const run = make("span", colourOf(span), digits.slice(at, end));
      run.classList.toggle("frame-first", span.start === 8 * offset + at);
      this.#runs.set(run, span);
      runs.append(run);
      at = end;
    }
    return make(
      "div",
      "",
      make("span", "frame-offset", String(offset)),
      runs,
      make("span", "frame-dim", bytes.join(" ")),
    );
  }
}

// ---- The tree. A branch's rows are made when it is first opened.

class Tree {
  readonly element = make("div", "frame-tree");
  readonly #inspect: Inspect;
  readonly #rows = new Map<Span, HTMLElement>();
  readonly #spans = new Map<Element | null, Span>();
  #lit: HTMLElement | undefined;

  constructor(packet: Packet, inspect: Inspect) {
    this.#inspect = inspect;
    this.element.style.maxHeight = `${LINES_SHOWN * LINE_HEIGHT}px`;
    this.#grow(this.element, packet.spans);

    // The first branch of each sort starts open, so that a packet's events do not hide its entities.
    const sorts = new Set<string>();
    for (const span of packet.spans) {
      if (!sorts.has(span.label)) this.#open(span);
      sorts.add(span.label);
    }
  }

  spanAt(target: EventTarget | null): Span | undefined {
    return this.#spans.get((target as Element).closest(".frame-row"));
  }

  /** Lights the innermost row of a path that no closed branch hides, and scrolls to it. */
  light(path: readonly Span[]): void {
    const rows = path.map((span) => this.#rows.get(span));
    this.#lit?.classList.remove("frame-lit");
    this.#lit = rows.find((row) => row?.matches("details:not([open]) > summary")) ?? rows.at(-1);
    if (!this.#lit) return;
    this.#lit.classList.add("frame-lit");
    const row = this.#lit.getBoundingClientRect();
    const box = this.element.getBoundingClientRect();
    if (row.top < box.top || row.bottom > box.bottom) {
      this.element.scrollTop += row.top - box.top - box.height / 2;
    }
  }

  reveal(path: readonly Span[]): void {
    for (const span of path) this.#open(span);
    this.light(path);
  }

  #open(span: Span): void {
    const branch = this.#rows.get(span)?.parentElement;
    if (!span.spans || !(branch instanceof HTMLDetailsElement)) return;
    if (branch.childElementCount === 1) this.#grow(branch, span.spans);
    branch.open = true;
  }

  #grow(parent: HTMLElement, spans: readonly Span[]): void {
    for (const span of spans) {
      const row = this.#makeRow(span);
      const branch = span.spans && make("details", "", row);
      branch?.addEventListener("toggle", () => branch.open && this.#open(span));
      parent.append(branch ?? row);
    }
  }

  #makeRow(span: Span): HTMLElement {
    const { entity, value = "" } = span;
    const row = make(span.spans ? "summary" : "div", `frame-row ${colourOf(span)}`);
    row.append(make("span", "frame-label", span.label));
    if (entity !== undefined) {
      const button = make("button", "frame-entity", `#${entity}`);
      button.type = "button";
      button.title = "Inspect this entity";
      button.addEventListener("click", () => this.#inspect(entity));
      row.append(button);
    }
    row.append(
      make("span", "frame-value", value),
      make("span", "frame-dim", count(span.bits, "bit")),
    );
    this.#rows.set(span, row);
    this.#spans.set(row, span);
    return row;
  }
}

// ---- Both together

const HINT =
  "Bits are in the order sent, each byte's lowest first. Click some to find them in the tree.";

function describe(path: readonly Span[]): string {
  const span = path.at(-1);
  if (!span) return HINT;
  const labels = path.map(({ label, entity }) => (entity ? `${label} #${entity}` : label));
  const value = span.value === undefined ? "" : `: ${span.value}`;
  return `${count(span.bits, "bit")} from bit ${span.start} · ${labels.join(" › ")}${value}`;
}

function showPacket(container: HTMLElement, packet: Packet, inspect: Inspect): void {
  const bits = new Bits(packet);
  const tree = new Tree(packet, inspect);
  const caption = make("p", "frame-caption", HINT);
  const pathOf = (span: Span | undefined) => {
    const path = span ? pathTo(packet.spans, span.start) : [];
    return path.slice(0, path.indexOf(span as Span) + 1);
  };
  const point = (span: Span | undefined) => {
    bits.light(span);
    caption.textContent = describe(pathOf(span));
  };
  const pointAtRow = (event: Event) => {
    const span = tree.spanAt(event.target);
    tree.light([]);
    point(span);
    if (span) bits.bringIn(span);
  };
  tree.element.addEventListener("pointerover", pointAtRow);
  tree.element.addEventListener("focusin", pointAtRow);
  bits.element.addEventListener("pointerover", ({ target }) => {
    point(bits.spanAt(target));
    tree.light(pathOf(bits.spanAt(target)));
  });
  bits.element.addEventListener("click", ({ target }) => tree.reveal(pathOf(bits.spanAt(target))));
  container.replaceChildren(make("div", "frame-panes", bits.element, tree.element), caption);
}

/** Replaces what `container` holds. `inspect` is given the id of an entity that is clicked. */
export function showFrame(container: HTMLElement, frame: Frame, inspect: Inspect): void {
  const view = make("div", "");
  const choice = make("select", "frame-choice");
  choice.ariaLabel = "Packet";
  choice.hidden = frame.packets.length < 2;
  for (const [i, { hex }] of frame.packets.entries()) {
    const text = `Packet ${i + 1} of ${frame.packets.length}: ${count(hex.length / 2, "byte")}`;
    choice.append(make("option", "", text));
  }
  const show = () => {
    const packet = frame.packets[choice.selectedIndex];
    if (packet) showPacket(view, packet, inspect);
  };
  choice.addEventListener("change", show);
  show();
  container.replaceChildren(make("div", "frame-view", ...summarise(frame), choice, view));
}
