// Runs the `forkdesk` program, which finds saved connections, and holds the protocol for approvals.

import { spawn } from "node:child_process";
import { once } from "node:events";
import { text } from "node:stream/consumers";
import { carried } from "./carried.js";
import { ForkdeskError } from "./errors.js";
import type { Cancellable, Connection } from "./types.js";

/** Runs `forkdesk client NAME`. It ends when its standard input does, so it never outlives this process. */
export async function step<Reply>(
  name: "connection" | "approve" | "redeem",
  input: object,
  { url, token, profile }: Partial<Connection>,
  { signal }: Cancellable = {},
): Promise<Reply> {
  signal?.throwIfAborted();
  const line = `${JSON.stringify(input)}\n`;
  const program = process.env.FORKDESK_BINARY || carried() || "forkdesk";
  const child = spawn(program, ["client", name], {
    // Other users can read a process's arguments, so the token goes in its environment.
    env: { ...process.env, FORKDESK_URL: url, FORKDESK_TOKEN: token, FORKDESK_PROFILE: profile },
    // A signal to this process's group must leave it time to deal with its cards.
    detached: true,
    windowsHide: true,
  });
  // If the program has ended, what it printed says why.
  child.stdin.on("error", () => {});
  child.stdin.write(line);
  const stop = () => child.stdin.end();
  signal?.addEventListener("abort", stop);
  const [printed, complaint] = await Promise.all([text(child.stdout), text(child.stderr), once(child, "close")])
    .catch((cause) => {
      const why = `Cannot run ${program}. Put forkdesk on the PATH, or set FORKDESK_BINARY to its path.`;
      throw new ForkdeskError("not_connected", why, { cause });
    })
    .finally(() => signal?.removeEventListener("abort", stop));
  signal?.throwIfAborted();

  let reply: Reply & { error?: { code: string; message: string } };
  try {
    reply = JSON.parse(printed);
  } catch {
    const why = `${program} gave no answer. It may be older than this package. ${complaint}`;
    throw new ForkdeskError("not_connected", why.trim());
  }
  if (reply.error) throw new ForkdeskError(reply.error.code, reply.error.message);
  return reply;
}
