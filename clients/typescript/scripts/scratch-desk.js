// A throwaway desk on loopback, run from the real binary.

import { spawn } from "node:child_process";
import { once } from "node:events";
import { mkdtemp, rm } from "node:fs/promises";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { fileURLToPath } from "node:url";

export const BINARY =
  process.env.FORKDESK_BINARY || fileURLToPath(new URL("../../../target/debug/forkdesk", import.meta.url));

export async function scratchDesk() {
  const home = await mkdtemp(join(tmpdir(), "forkdesk-"));
  // The caller's own settings could point it at a real desk's data.
  const env = { HOME: home, SystemRoot: process.env.SystemRoot };
  const server = spawn(BINARY, ["serve", "--data", join(home, "data"), "--listen", "127.0.0.1:0"], { env });
  const ended = once(server, "close");
  let log = "";
  /** @type {URL} */
  const claim = await new Promise((resolve, reject) => {
    for (const stream of [server.stdout, server.stderr]) {
      stream.on("data", (text) => {
        log += text;
        const link = log.match(/http\S+\/join#\S+(?=\s)/);
        if (link) resolve(new URL(link[0]));
      });
    }
    ended.then(() => reject(new Error(`The desk did not start: ${log}`)), reject);
  });
  const close = async () => {
    server.kill("SIGKILL");
    await ended;
    await rm(home, { recursive: true, maxRetries: 5 });
  };
  return { url: claim.origin, invite: claim.hash.slice(1), home, close };
}
