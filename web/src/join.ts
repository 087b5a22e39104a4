// Gets the token with which a WebSocket is opened: a guest's, or one from the page.
import { chooseGuest } from "./guest.ts";
import type { Options, TokenSource } from "./types.ts";

const TOKEN_SIZE = 2048;

// Not 404, which a proxy may say while its server is being replaced.
const FINAL_STATUSES = [400, 401, 403, 411, 413];

/** Why a transport could not be had, or has ended. */
export class Loss extends Error {
  constructor(
    reason: string,
    /** Trying again is of no use. */
    readonly final = false,
    readonly leastWaitMs = 0,
  ) {
    super(reason);
  }
}

/** Asks the `join` beside a WebSocket's URL. */
function guestTokens(socket: URL, credential: string, name: string): TokenSource {
  const url = new URL("join", socket);
  url.protocol = url.protocol.replace("ws", "http");
  return (signal) =>
    fetch(url, { method: "POST", body: `${credential}\n${name}`, signal }).catch(() => {
      throw new Loss("the server cannot be reached");
    });
}

export interface Identity {
  tokens: TokenSource;

  /** Lets another client be this player. */
  release?(): void;
}

export async function identify(server: URL, options: Options): Promise<Identity> {
  const { name = "guest", guest = "free", credential, token } = options;
  if (token !== undefined) {
    return { tokens: token };
  }
  if (credential !== undefined) {
    return { tokens: guestTokens(server, credential, name) };
  }
  const chosen = await chooseGuest(server, guest);
  return { tokens: guestTokens(server, chosen.credential, name), release: chosen.release };
}

async function bodyOf(response: Response): Promise<ArrayBuffer> {
  if (response.ok) {
    return response.arrayBuffer();
  }
  const { headers, status } = response;
  const explained = headers.get("Content-Type")?.startsWith("text/plain");
  const reason = (explained && (await response.text()).trim()) || `HTTP status ${status}`;
  const wait = Number(headers.get("Retry-After")) || 0;
  throw new Loss(reason, FINAL_STATUSES.includes(status), 1000 * Math.min(wait, 600));
}

/** The token is good for one connection. */
export async function takeToken(source: TokenSource, signal: AbortSignal): Promise<BufferSource> {
  const given = await source(signal);
  const token = given instanceof Response ? await bodyOf(given) : given;
  if (token?.byteLength !== TOKEN_SIZE) {
    const got = token?.byteLength ?? typeof token;
    throw new Loss(`a token is ${TOKEN_SIZE} bytes (got ${got})`);
  }
  return token;
}
