// The inn, a game of several scenes, and a stand-in for a server that only sends clients on.
import fs from "node:fs";
import { BINARY, frame, frames, mockServer } from "./peer.mjs";
import { makeGame } from "./program.mjs";

const read = (path) => fs.readFileSync(new URL(path, import.meta.url));

export const makeInn = (files = {}) =>
  makeGame(read("inn/main.lua"), {
    "public/index.html": read("../web/workshop/public/index.html"),
    ...files,
  });

export const redirect = (text) => Buffer.concat([Buffer.of(0, 3, 6), Buffer.from(text)]);

/** Answers each greeting with a redirect to main, at the URL that `whither` gives. */
export function serveGuide(t, whither) {
  return mockServer(t, async (socket) => {
    const messages = frames(socket);
    await messages.next(); // the token
    await messages.next();
    socket.end(frame(BINARY, redirect(`main ${whither()}`), { masked: false }));
  });
}
