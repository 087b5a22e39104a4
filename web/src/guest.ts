// The guests of one browser: their credentials, and which are in use.
//
// For each server a browser has a row of guests, numbered from zero. A client holds one for as long
// as it is open, so that a second tab is a second player, and tomorrow's first tab is today's.
import type { GuestChoice } from "./types.ts";

export interface Guest {
  readonly credential: string;
  release(): void;
}

type Release = () => void;
type Shelf = "localStorage" | "sessionStorage";

export const CREDENTIAL = /^[!-~]{32,128}$/;

const HANDOVER_MS = 1000; // for the page before a reload to let go
const LEASE_MS = 90_000; // a hidden tab's timers may run only once a minute
const RENEWAL_MS = 5000;

// ---- Storage, which a browser may forbid or run out of. Then it lasts as long as the page.

const unstored = new Map<string, string>();

function read(shelf: Shelf, key: string): string | null {
  try {
    return unstored.get(key) ?? window[shelf].getItem(key);
  } catch {
    return null;
  }
}

function write(shelf: Shelf, key: string, value: string): void {
  try {
    window[shelf].setItem(key, value);
    unstored.delete(key);
  } catch {
    unstored.set(key, value);
  }
}

function credentialAt(shelf: Shelf, key: string): string {
  const kept = read(shelf, key);
  if (kept !== null && CREDENTIAL.test(kept)) {
    return kept;
  }
  const bytes = crypto.getRandomValues(new Uint8Array(16));
  const made = Array.from(bytes, (byte) => byte.toString(16).padStart(2, "0")).join("");
  write(shelf, key, made);
  return made;
}

// ---- Holding. Each way gives null if another has the guest.

// A busy page may see its patience end before it sees the lock granted, so it then asks once more.
function lock(key: string, patient: boolean): Promise<Release | null> {
  const options = patient ? { signal: AbortSignal.timeout(HANDOVER_MS) } : { ifAvailable: true };
  return new Promise((resolve, reject) => {
    navigator.locks
      .request(key, options, (granted) =>
        granted ? new Promise<void>((release) => resolve(release)) : resolve(null),
      )
      .catch((error) => (options.signal?.aborted ? resolve(lock(key, false)) : reject(error)));
  });
}

// Only a secure page has locks, and a game on a home network is seldom that.
function lease(guest: string): Release | null {
  const key = `${guest} seen`;
  if (Math.abs(Date.now() - Number(read("localStorage", key))) < LEASE_MS) {
    return null;
  }
  const renew = () => write("localStorage", key, String(Date.now()));
  const vacate = () => write("localStorage", key, "0");
  const timer = setInterval(renew, RENEWAL_MS);
  renew();
  addEventListener("pagehide", vacate);
  return () => {
    clearInterval(timer);
    removeEventListener("pagehide", vacate);
    vacate();
  };
}

// ---- Choosing

const heldHere = new Set<string>();

async function hold(key: string, patient: boolean): Promise<Guest | null> {
  if (heldHere.has(key)) {
    return null;
  }
  heldHere.add(key);
  const letGo = await lock(key, patient).catch(() => lease(key));
  if (letGo === null) {
    heldHere.delete(key);
    return null;
  }
  const release = () => {
    heldHere.delete(key);
    letGo();
  };
  return { credential: credentialAt("localStorage", key), release };
}

/** The one that this tab had last if it is free, or else the first that is. */
async function holdFreeGuest(row: string): Promise<Guest> {
  const isFirst = ![...heldHere].some((key) => key.startsWith(`${row} `));
  const last = read("sessionStorage", `${row} last`);
  let guest = last !== null ? await hold(`${row} ${last}`, true) : null;
  for (let number = 0; guest === null; number++) {
    guest = await hold(`${row} ${number}`, false);
    if (guest !== null && isFirst) {
      write("sessionStorage", `${row} last`, String(number));
    }
  }
  return guest;
}

export async function chooseGuest(server: URL, choice: GuestChoice): Promise<Guest> {
  const row = `tellus guest ${server.origin}${server.pathname}`;
  if (choice === "free") {
    return holdFreeGuest(row);
  }
  const credential =
    choice === "tab"
      ? credentialAt("sessionStorage", `${row} tab`)
      : credentialAt("localStorage", `${row} 0`);
  return { credential, release() {} };
}
