// What the client uses of a page, and Node lacks. The bundle for Node refers to these in place of
// the globals, so the program that imports it sees none of them.
import Socket from "ws";

export { webcrypto as crypto } from "node:crypto";

/** Even a Node that has a WebSocket gets this one, so that all versions behave alike. */
export class WebSocket extends Socket {
  /**
   * @param {URL} url
   * @param {string[]} protocols
   */
  constructor(url, protocols) {
    super(url, protocols, { perMessageDeflate: false });
    this.on("error", () => {}); // "close" follows, as in a page
  }

  /**
   * That of ws takes no signal.
   * @param {string} type
   * @param {(event: unknown) => void} listener
   * @param {{ signal: AbortSignal }} options
   */
  addEventListener(type, listener, { signal }) {
    super.addEventListener(type, (event) => signal.aborted || listener(event));
  }
}

// A process never comes online, and is never hidden.
export function addEventListener() {}
export function removeEventListener() {}

/** @param {unknown} error */
export function reportError(error) {
  process.nextTick(() => {
    throw error;
  });
}
