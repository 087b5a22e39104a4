// Gets the token with which a guest opens a WebSocket.

/** A secret that makes its holder one guest, for as long as it is kept. */
export function newCredential(): string {
  const bytes = crypto.getRandomValues(new Uint8Array(16));
  return Array.from(bytes, (byte) => byte.toString(16).padStart(2, "0")).join("");
}

/** Asks the `join` beside a WebSocket's URL. The token is good for one connection. */
export async function join(socket: URL, credential: string, name: string): Promise<ArrayBuffer> {
  const url = new URL("join", socket);
  url.protocol = url.protocol.replace("ws", "http");
  const response = await fetch(url, { method: "POST", body: `${credential}\n${name}` }).catch(
    () => {
      throw new Error("the server cannot be reached");
    },
  );
  if (!response.ok) {
    const explained = response.headers.get("Content-Type")?.startsWith("text/plain");
    throw new Error(explained ? (await response.text()).trim() : `HTTP status ${response.status}`);
  }
  return response.arrayBuffer();
}
