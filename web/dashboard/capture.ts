// The window on one captured frame.
import { explain, type Id, read } from "./api.ts";
import { element } from "./dom.ts";
import { type Frame, showFrame } from "./frame.ts";
import { inspect } from "./inspector.ts";

const dialog = element<HTMLDialogElement>("capture");
const holder = element("frame");
let captures = 0;

function goTo(entity: string): void {
  dialog.close();
  inspect("entity", entity);
}

export async function capture(player: Id, name: string): Promise<void> {
  const mine = ++captures;
  element("captured").textContent = name;
  element("again").onclick = () => capture(player, name);
  holder.textContent = "Waiting for the next frame…";
  if (!dialog.open) dialog.showModal();
  try {
    const frame = await read<Frame>("frame", { player });
    if (mine === captures) showFrame(holder, frame, goTo);
  } catch (error) {
    if (mine === captures) holder.textContent = `No frame: ${explain(error)}.`;
  }
}

element("shut").onclick = () => dialog.close();
