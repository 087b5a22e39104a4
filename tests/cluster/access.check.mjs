// Reaching NATS: credentials, TLS, mistakes in the settings, and a NATS that comes late.
import assert from "node:assert/strict";
import { execFileSync } from "node:child_process";
import fs from "node:fs";
import path from "node:path";
import { test } from "node:test";
import { assertComplaint, makeFolder, run, start } from "../cli/program.mjs";
import { makeOperator } from "./nkeys.mjs";
import { caravan, clusterFlag, eventually, join, kill, startNats } from "./rig.mjs";
import { enter } from "./traders.mjs";

const SECRET = "hunter2-hunter2";

async function assertPlays(server) {
  const client = await enter(server.url, "Ann");
  assert.ok((await client.send("ping")).ok);
  client.close();
}

async function assertJoins(t, ...flags) {
  const server = await join(t, flags);
  await assertPlays(server);
  assert.doesNotMatch(fs.readFileSync(`/proc/${server.child.pid}/cmdline`, "utf8"), /hunter/);
  await server.stop();
  assert.doesNotMatch(server.stdout + server.stderr, /hunter/);
}

async function assertRefused(status, pattern, ...flags) {
  const outcome = await run(["serve", caravan, "--port=0", ...flags], { timeout: 20_000 });
  assertComplaint(outcome, status, pattern);
  assert.doesNotMatch(outcome.stderr, /hunter/);
}

test("a user and a password, as settings or in the URL", async (t) => {
  const nats = await startNats(t, 1, "--user=ann", `--pass=${SECRET}`);
  const withUser = (password) => clusterFlag(nats).replace("//", `//ann:${password}@`);
  await assertJoins(t, clusterFlag(nats), "--nats-user=ann", `--nats-password=${SECRET}`);
  await assertJoins(t, withUser(SECRET));
  await assertRefused(1, /NATS at 127.0.0.1:\d+: .*Authorization Violation/i, withUser("hunter3"));
  await assertRefused(1, /Authorization Violation/i, clusterFlag(nats));
  await assertRefused(2, /URL 1 is not of the form/, withUser("hunter,hunter"));
  await assertRefused(2, /go together/, clusterFlag(nats), `--nats-password=${SECRET}`);
  await assertRefused(2, /needs --url/, clusterFlag(nats), "--proxy=127.0.0.1");
  await assertRefused(2, /--url must be like/, clusterFlag(nats), "--url=one.example.com");
  await assertRefused(2, /name is 1 to 48/, clusterFlag(nats), "--cluster-name=a.b");
  await assertRefused(
    1,
    /replicas > 1 not supported/,
    withUser(SECRET),
    "--cluster-name=new",
    "--nats-replicas=3",
  );
});

test("a token, which NATS may refuse for a while", async (t) => {
  const [nats] = await startNats(t, 1, `--auth=${SECRET}`);
  await assertRefused(1, /Authorization Violation/i, clusterFlag([nats]), "--nats-token=hunter3");
  const server = await join(t, [clusterFlag([nats]), `--nats-token=${SECRET}`]);
  const restartWith = async (token) => {
    await nats.kill();
    nats.args.splice(-1, 1, `--auth=${token}`);
    await nats.start();
  };
  await restartWith("another");
  await server.logged(/is unreachable; it has said: Authentication Violation/);
  await eventually(
    "several refusals",
    () => nats.process.stderr.match(/authentication error/g)?.length > 3,
  );
  await restartWith(SECRET);
  await server.logged(/NATS is working again/);
  await assertPlays(server);
  await server.stop();
  assert.doesNotMatch(server.stderr, /hunter/);
});

test("a .creds file", async (t) => {
  const folder = makeFolder(makeOperator());
  const cluster = clusterFlag(await startNats(t, 1, `--config=${folder}/nats.conf`));
  await assertJoins(t, cluster, `--nats-creds=${folder}/good.creds`);
  await assertRefused(1, /Authorization Violation/i, cluster, `--nats-creds=${folder}/bad.creds`);
  await assertRefused(1, /cannot read .*missing/, cluster, `--nats-creds=${folder}/missing`);
});

test("TLS, with a certificate on each side", async (t) => {
  const folder = makeFolder({});
  const file = (name) => path.join(folder, name);
  const names = {
    nats: "IP:127.0.0.1",
    misnamed: "DNS:nats.example",
    tellus: "DNS:tellus.example",
  };
  for (const [name, subject] of Object.entries(names)) {
    const request = "req -x509 -newkey ec -pkeyopt ec_paramgen_curve:P-256 -nodes -days 2";
    const own = `-subj /CN=${name} -addext subjectAltName=${subject} -keyout ${name}.key -out ${name}.pem`;
    execFileSync("openssl", `${request} ${own}`.split(" "), { cwd: folder, stdio: "pipe" });
  }
  const startAs = async (name) =>
    clusterFlag(
      await startNats(
        t,
        1,
        "--tlsverify",
        `--tlscert=${file(name)}.pem`,
        `--tlskey=${file(name)}.key`,
        `--tlscacert=${file("tellus.pem")}`,
      ),
    ).replace("nats:", "tls:");
  const trust = (name) => `--nats-ca=${file(name)}.pem`;
  const own = [`--nats-cert=${file("tellus.pem")}`, `--nats-key=${file("tellus.key")}`];

  const cluster = await startAs("nats");
  await assertJoins(t, cluster, trust("nats"), ...own);
  await assertRefused(1, /self.signed certificate/, cluster, ...own);
  const nameless = start([
    "serve",
    caravan,
    "--port=0",
    `--data=${makeFolder({})}`,
    cluster,
    trust("nats"),
  ]);
  t.after(() => kill(nameless));
  await nameless.logged(/certificate/);
  assert.equal(nameless.stdout, "");
  await assertRefused(1, /mismatch/, await startAs("misnamed"), trust("misnamed"), ...own);
  await assertRefused(
    1,
    /secure connection/i,
    clusterFlag(await startNats(t)).replace("nats:", "tls:"),
  );
});

test("a server that starts before NATS says so, and waits", async (t) => {
  const [nats] = await startNats(t);
  await nats.kill();
  const server = start([
    "serve",
    caravan,
    "--port=0",
    `--data=${makeFolder({})}`,
    clusterFlag([nats]),
  ]);
  t.after(() => kill(server));
  await server.logged(/waiting to join the cluster: cannot connect to NATS at 127/);
  await nats.start();
  [, server.url] = await server.until(() => server.stdout.match(/ (http:\S+)\n/));
  await assertPlays(server);
  await server.stop();
});

test("a server that is stopped without NATS ends, and what it confirmed is kept", async (t) => {
  const [nats] = await startNats(t);
  const first = await join(t, [clusterFlag([nats])]);
  const ann = await enter(first.url, "Ann");
  assert.ok((await ann.send("make", { label: "kept" })).ok);
  await nats.kill();
  const unanswered = assert.rejects(ann.send("make", { label: "never confirmed" }));
  await first.logged(/nothing is confirmed/);
  await first.stop();
  assert.match(first.stderr, /the scene main has stopped: .* is unreachable/);
  ann.close();
  await unanswered;

  await nats.start();
  const second = await join(t, [clusterFlag([nats]), "--lease=1"]);
  const again = await eventually("main to be taken", () =>
    enter(second.url, "Ann").catch(() => {}),
  );
  await eventually("her view", () => again.avatar);
  const items = [...again.entities.values()].filter(({ kind }) => kind === "item");
  assert.deepEqual(
    items.map(({ fields }) => fields.label),
    ["kept"],
  );
  again.close();
});
