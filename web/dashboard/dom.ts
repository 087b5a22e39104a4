// Building the page. All that comes from the server goes in as text, never as markup.

export const element = <T extends HTMLElement>(id: string): T => document.getElementById(id) as T;

export function make<K extends keyof HTMLElementTagNameMap>(
  tag: K,
  className: string,
  ...children: (Node | string)[]
): HTMLElementTagNameMap[K] {
  const made = document.createElement(tag);
  if (className) made.className = className;
  made.append(...children);
  return made;
}

export function button(label: string, press: () => void, className = ""): HTMLButtonElement {
  const made = make("button", className, label);
  made.type = "button";
  made.onclick = press;
  return made;
}

const COLOURS = "5cc8ff ffa657 7ee787 d2a8ff ff7b72 f2e35c 56d4bc ff9bce 7c8cff b8c77a".split(" ");

export const colour = (index: number): string => `#${COLOURS[index % COLOURS.length]}`;

export function swatch(fill: string, label: string): HTMLElement {
  const square = make("span", "swatch");
  square.style.background = fill;
  return make("span", "", square, label);
}

export interface Row {
  readonly key: string;
  readonly className?: string;
  readonly cells: readonly (Node | string)[];
}

/**
 * A table that is shown again and again. A cell that looks the same is left in place, so that a
 * click or a selection outlasts the next report. A heading that starts with # is for numbers.
 */
export class Table {
  private readonly body: HTMLTableSectionElement;
  private readonly classes: readonly string[];
  private rows = new Map<string, HTMLTableRowElement>();

  constructor(
    private readonly table: HTMLTableElement,
    headings: readonly string[],
    private readonly ifEmpty = "",
  ) {
    this.classes = headings.map((heading) => (heading.startsWith("#") ? "number" : ""));
    const cells = headings.map((text, i) =>
      make("th", this.classes[i] ?? "", text.replace("#", "")),
    );
    this.body = make("tbody", "");
    table.replaceChildren(
      make("caption", ""),
      make("thead", "", make("tr", "", ...cells)),
      this.body,
    );
  }

  show(rows: readonly Row[]): void {
    const before = this.rows;
    this.rows = new Map(rows.map((row) => [row.key, this.fill(before.get(row.key), row)]));
    for (const [key, line] of before) if (!this.rows.has(key)) line.remove();
    [...this.rows.values()].forEach((line, index) => {
      const there = this.body.rows[index] ?? null;
      if (there !== line) this.body.insertBefore(line, there);
    });
    this.table.createTHead().hidden = rows.length === 0;
    this.table.createCaption().textContent = rows.length === 0 ? this.ifEmpty : "";
  }

  private fill(known: HTMLTableRowElement | undefined, row: Row): HTMLTableRowElement {
    const line = known ?? make("tr", "");
    line.className = row.className ?? "";
    row.cells.forEach((content, column) => {
      const cell = make("td", this.classes[column] ?? "", content);
      const old = line.cells[column];
      if (!old) line.append(cell);
      else if (!old.isEqualNode(cell)) old.replaceWith(cell);
    });
    return line;
  }
}

/** Sizes a canvas to its box, and clears it. Drawing is then in CSS pixels. */
export function beginDrawing(canvas: HTMLCanvasElement): CanvasRenderingContext2D {
  canvas.width = Math.round(canvas.clientWidth * devicePixelRatio);
  canvas.height = Math.round(canvas.clientHeight * devicePixelRatio);
  const pen = canvas.getContext("2d") as CanvasRenderingContext2D;
  pen.scale(devicePixelRatio, devicePixelRatio);
  pen.font = "11px system-ui, sans-serif";
  return pen;
}

export const themed = (name: string): string =>
  getComputedStyle(document.documentElement).getPropertyValue(`--${name}`);

// ---- Numbers

export const whole = (number: number): string => Math.round(number).toLocaleString("en");

export const brief = (number: number): string =>
  number >= 100 ? whole(number) : number.toFixed(number >= 10 ? 1 : 2);

export function byteRate(bytes: number): string {
  if (bytes >= 1e6) return `${brief(bytes / 1e6)} MB/s`;
  return bytes >= 1e3 ? `${brief(bytes / 1e3)} KB/s` : `${bytes.toFixed(bytes < 10 ? 1 : 0)} B/s`;
}
