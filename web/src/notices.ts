// What prediction has to say on the console. A guess is run again for each packet that arrives
// before its answer, so a line that has been said is not said again.

const MOST_REMEMBERED = 1000;
const REMINDER = / \(\d+ times so far\)$/;

export class Notices {
  readonly #said = new Set<string>();

  /** A line that a shared script printed, one of its errors, or where it stopped predicting. */
  tell(line: string, isStop: boolean): void {
    if (this.#said.has(line) || REMINDER.test(line)) {
      return;
    }
    if (this.#said.size === MOST_REMEMBERED) {
      this.#said.clear();
    }
    this.#said.add(line);
    console[isStop ? "info" : "warn"](`tellus: ${isStop ? "a guess ends at " : ""}${line}`);
  }

  missLua(): void {
    this.tell(
      "the game predicts, but this page has no Lua VM: reload it, or connect with { predict: true }",
      false,
    );
  }
}
