// The operator's routes. The token stays in this tab, and goes only in a header.

/** A number, or its digits where a number would not hold it. */
export type Id = number | string;

type Query = Readonly<Record<string, Id | undefined>>;

const ROUTES = "../operator/";
const KEY = "tellus-operator-token";
const READ_TIMEOUT_MS = 10_000;

/** That the page is about, unless it is main. */
export const scene = new URLSearchParams(location.search).get("scene") ?? undefined;

/** The server's answer, when that is no. */
export class Refusal extends Error {
  constructor(
    readonly status: number,
    reason: string,
  ) {
    super(reason.trim() || `the server answered ${status}`);
  }

  get isOfToken(): boolean {
    return this.status === 401 || this.status === 403;
  }
}

export const hasToken = (): boolean => sessionStorage.getItem(KEY) !== null;
export const keepToken = (token: string): void => sessionStorage.setItem(KEY, token.trim());
export const forgetToken = (): void => sessionStorage.removeItem(KEY);

const costs = new Map<string, number>();

/** The milliseconds that a scene spent on its last answer at a route, if that is not yet taken. */
export function takeCost(route: string): number {
  const cost = costs.get(route) ?? 0;
  costs.delete(route);
  return cost;
}

async function call<T>(route: string, query: Query, request: RequestInit): Promise<T> {
  const token = sessionStorage.getItem(KEY) ?? "";
  if (!/^[!-~]+$/.test(token)) throw new Refusal(401, "the token is missing or wrong");
  const pairs = Object.entries({ ...query, scene }).filter(([, value]) => value !== undefined);
  const search = pairs.map(([name, value]) => `${name}=${encodeURIComponent(String(value))}`);
  const response = await fetch(`${ROUTES}${route}?${search.join("&")}`, {
    ...request,
    headers: { Authorization: `Bearer ${token}` },
  });
  costs.set(route, Number(response.headers.get("Server-Timing")?.split("=")[1] ?? 0));
  if (!response.ok) throw new Refusal(response.status, await response.text());
  return response.json();
}

export function read<T>(route: string, query: Query = {}): Promise<T> {
  return call(route, query, { signal: AbortSignal.timeout(READ_TIMEOUT_MS) });
}

/** Resolves once the deed is in the journal, if the world is kept. */
export function act(route: string, query: Query = {}, body = ""): Promise<{ tick: number }> {
  return call(route, query, { method: "POST", body });
}

export function explain(error: unknown): string {
  return error instanceof Refusal ? error.message : "the server did not answer";
}
