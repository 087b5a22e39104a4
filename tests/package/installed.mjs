// The packages that `make package` left in $TELLUS_PACKAGES, unpacked outside the checkout.
import assert from "node:assert/strict";
import { execFileSync, spawnSync } from "node:child_process";
import fs from "node:fs";
import os from "node:os";
import path from "node:path";
import { fileURLToPath } from "node:url";

export const checkout = path.resolve(fileURLToPath(new URL("../..", import.meta.url)));
export const { version } = JSON.parse(fs.readFileSync(path.join(checkout, "package.json"), "utf8"));

/** Runs a command, which must succeed, and gives its output. */
export function sh(command, args, options = {}) {
  const { status, stdout, stderr, error } = spawnSync(command, args, {
    encoding: "utf8",
    maxBuffer: 1 << 26,
    timeout: 600_000,
    ...options,
  });
  assert.equal(status, 0, `${command} ${args.join(" ")}\n${error ?? stdout + stderr}`);
  return stdout;
}

const packages = path.resolve(checkout, process.env.TELLUS_PACKAGES ?? "build/packages");
const architecture = sh("dpkg", ["--print-architecture"]).trim();
export const deb = path.join(packages, `tellus_${version}_${architecture}.deb`);
export const tarball = path.join(packages, `tellus-${version}.tgz`);

const scratch = fs.realpathSync(fs.mkdtempSync(path.join(os.tmpdir(), "tellus-package-")));
process.on("exit", () => {
  execFileSync("chmod", ["-R", "u+w", scratch]);
  fs.rmSync(scratch, { recursive: true });
});
fs.chmodSync(scratch, 0o755);

export const root = path.join(scratch, "root");
export const prefix = path.join(root, "usr");
sh("dpkg", ["-x", deb, root]);
sh("chmod", ["-R", "a-w", root]);

/** A new folder that any user can write to. */
export function newFolder() {
  const folder = fs.mkdtempSync(path.join(scratch, "work-"));
  fs.chmodSync(folder, 0o777);
  return folder;
}

/** Options with which program.mjs runs the installed program. Root could write to the install. */
export const installed = {
  command: path.join(prefix, "bin/tellus"),
  cwd: newFolder(),
  env: {},
  ...(process.getuid() === 0 && { uid: 65534, gid: 65534 }),
};

export const game = (name) => path.join(prefix, "share/tellus/games", name);
