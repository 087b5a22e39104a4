// A TCP relay on loopback, which breaks as a network does.
import { once } from "node:events";
import net from "node:net";

class Relay {
  /** The server's port. */
  target;

  /** What a new connection meets: "pass", "reset" or "swallow". */
  greeting = "pass";

  #pairs = new Set();

  accept(near) {
    const far = this.greeting === "pass" ? net.connect(this.target, "127.0.0.1") : null;
    const pair = { near, far, up: far !== null, down: far !== null };
    this.#pairs.add(pair);
    for (const [from, to, way] of [
      [near, far, "up"],
      [far, near, "down"],
    ]) {
      from?.setNoDelay();
      from?.on("data", (data) => pair[way] && to.write(data));
      from?.on("error", () => {});
      from?.on("close", () => pair[way] && to.end());
    }
    if (this.greeting === "reset") near.resetAndDestroy();
  }

  /** The connections that there are lose all that goes these ways, and nobody is told. */
  swallow(...ways) {
    for (const pair of this.#pairs) {
      for (const way of ways) pair[way] = false;
    }
  }

  /** Both ends of each connection get a reset. */
  reset() {
    this.swallow("up", "down");
    for (const socket of [...this.#pairs].flatMap(({ near, far }) => [near, far])) {
      if (socket?.readyState === "open") socket.resetAndDestroy();
      else socket?.destroy();
    }
    this.#pairs.clear();
  }

  /** Resets the connections to come, until `mend`. */
  bar() {
    this.greeting = "reset";
  }

  /** Resets every connection, and those to come, until `mend`. */
  cut() {
    this.bar();
    this.reset();
  }

  mend() {
    this.greeting = "pass";
  }
}

/** The relay is closed when the test `t` ends. */
export async function relayTo(t, server) {
  const relay = new Relay();
  const listener = net.createServer({ allowHalfOpen: false }, (socket) => relay.accept(socket));
  await once(listener.listen(0, "127.0.0.1"), "listening");
  t.after(() => {
    relay.cut();
    listener.close();
  });
  relay.target = server.port;
  relay.url = `http://127.0.0.1:${listener.address().port}/`;
  return relay;
}
