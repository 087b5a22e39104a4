// Gets the token with which a WebSocket is opened: a guest's, or one from the page.
import { chooseGuest } from "./guest.ts";
import type { ListedScene, Options, TokenSource } from "./types.ts";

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

/** For the server whose WebSocket has that URL. */
export type Tokens = (signal: AbortSignal, socket: URL) => ReturnType<TokenSource>;

function fetchBeside(socket: URL, path: string, request?: RequestInit): Promise<Response> {
  return fetch(new URL(path, socket.href.replace("ws", "http")), request).catch(() => {
    throw new Loss("the server cannot be reached");
  });
}

function guestTokens(credential: string, name: string): Tokens {
  return (signal, socket) =>
    fetchBeside(socket, "join", { method: "POST", body: `${credential}\n${name}`, signal });
}

export interface Identity {
  tokens: Tokens;

  /** Lets another client be this player. */
  release?(): void;
}

export async function identify(server: URL, options: Options): Promise<Identity> {
  const { name = "guest", guest = "free", credential, token } = options;
  if (token !== undefined) {
    return { tokens: (signal) => token(signal) };
  }
  if (credential !== undefined) {
    return { tokens: guestTokens(credential, name) };
  }
  const chosen = await chooseGuest(server, guest);
  return { tokens: guestTokens(chosen.credential, name), release: chosen.release };
}

async function granted(response: Response): Promise<Response> {
  if (response.ok) {
    return response;
  }
  const { headers, status } = response;
  const explained = headers.get("Content-Type")?.startsWith("text/plain");
  const reason = (explained && (await response.text()).trim()) || `HTTP status ${status}`;
  const wait = Number(headers.get("Retry-After")) || 0;
  throw new Loss(reason, FINAL_STATUSES.includes(status), 1000 * Math.min(wait, 600));
}

export async function fetchScenes(socket: URL, type?: string): Promise<ListedScene[]> {
  const query = type ? `?type=${encodeURIComponent(type)}` : "";
  const response = await granted(await fetchBeside(socket, `tellus/scenes${query}`));
  return (await response.json()).scenes;
}

/** The token is good for one connection. */
export async function takeToken(
  tokens: Tokens,
  signal: AbortSignal,
  socket: URL,
): Promise<BufferSource> {
  const given = await tokens(signal, socket);
  const token = given instanceof Response ? await (await granted(given)).arrayBuffer() : given;
  if (token?.byteLength !== TOKEN_SIZE) {
    const got = token?.byteLength ?? typeof token;
    throw new Loss(`a token is ${TOKEN_SIZE} bytes (got ${got})`);
  }
  return token;
}
