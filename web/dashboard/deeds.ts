// Kick, reload and save.
import { act, explain, type Id } from "./api.ts";
import { element } from "./dom.ts";

const LONGEST_REASON = 127; // bytes

const outcome = element("outcome");
const kicking = element<HTMLDialogElement>("kicking");
const reason = element<HTMLInputElement>("reason");

function say(words: string, className = ""): void {
  outcome.hidden = false;
  outcome.className = className;
  outcome.textContent = words;
}

async function report(doing: string, done: string, deed: Promise<{ tick: number }>): Promise<void> {
  say(`${doing}…`, "dim");
  try {
    say(`${done} at tick ${(await deed).tick}.`);
  } catch (error) {
    say(`${doing} failed: ${explain(error)}`, "bad");
  }
}

export function askToKick(player: Id, name: string): void {
  element("kicked").textContent = name;
  element("kick-form").onsubmit = () => {
    report("Kicking", `Kicked player ${player}`, act("kick", { player }, reason.value));
  };
  reason.value = "";
  reason.setCustomValidity("");
  kicking.showModal();
}

export function offerDeeds(): void {
  element("reload").onclick = () => report("Reloading", "Reloaded the rules", act("reload"));
  element("save").onclick = () => report("Saving", "Saved a snapshot", act("save"));
  reason.oninput = () => {
    const fits = new TextEncoder().encode(reason.value).length <= LONGEST_REASON;
    reason.setCustomValidity(fits ? "" : `A reason has at most ${LONGEST_REASON} bytes.`);
  };
  element("spare").onclick = () => kicking.close();
  outcome.onclick = () => {
    outcome.hidden = getSelection()?.isCollapsed !== false;
  };
}
