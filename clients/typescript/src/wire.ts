// One call over HTTP, which is tried again as its operation declares.

import { randomUUID } from "node:crypto";
import { setTimeout as sleep } from "node:timers/promises";
import { ForkdeskError } from "./errors.js";
import { RETRIES } from "./generated/retries.js";
import type { Cancellable, Connection, Operation } from "./types.js";

/** How long a desk may take over its answer, beyond any wait that was asked for. */
const ANSWER_SECONDS = 30;
/** How long an answer may be held up while the desk is told that it has arrived. */
const COLLECT_MS = 1500;

type Json = Record<string, unknown>;

export const deadline = (seconds: number): number => performance.now() + seconds * 1000;
export const secondsLeft = (until: number): number => Math.max(0, until - performance.now()) / 1000;

/** Tries until `until` while the desk is away. An answer counts as collected only once it has arrived here. */
export async function send(
  connection: Connection,
  operation: Operation,
  input: Json,
  until: number,
  { signal }: Cancellable,
): Promise<unknown> {
  const retry: string = RETRIES[operation];
  // With a retry key, sending again after a lost reply takes effect once.
  const body = retry === "key" ? { ...input, key: input.key ?? randomUUID() } : input;
  const waitEnds = typeof input.timeout === "number" && input.timeout > 0 ? deadline(input.timeout) : undefined;
  for (let pause = 0.1; ; pause = Math.min(pause * 2, 1)) {
    // An outage uses up part of a wait.
    const sent = waitEnds ? { ...body, timeout: secondsLeft(waitEnds) } : body;
    const { reply, error, retryAfter } = await attempt(connection, operation, sent, signal);
    if (reply) {
      const { collect, ...output } = reply;
      if (Array.isArray(collect) && collect.length > 0) {
        // If this fails, the desk hands the answer over again, so nothing is lost.
        await attempt(connection, "fork.collect", { forks: collect }, AbortSignal.timeout(COLLECT_MS)).catch(() => {});
      }
      return output;
    }
    const isBusy = error.code === "rate_limited" || error.code === "unavailable";
    if (!(isBusy || (error.code === "unreachable" && retry !== "never")) || !secondsLeft(until)) throw error;
    await sleep(Math.min(retryAfter || pause, secondsLeft(until)) * 1000, null, { signal }).catch(() => {});
  }
}

type Attempt =
  | { reply: Json; error?: undefined; retryAfter?: undefined }
  | { reply?: undefined; error: ForkdeskError; retryAfter?: number };

async function attempt(
  { url, token }: Connection,
  operation: Operation,
  input: Json,
  signal: AbortSignal | undefined,
): Promise<Attempt> {
  const away = (cause?: unknown) => {
    const again = ` This may have taken effect. Send it again with the key "${input.key}", and it happens only once.`;
    const why = `Cannot reach the desk at ${url}. \`forkdesk up\` starts it.`;
    return { error: new ForkdeskError("unreachable", RETRIES[operation] === "key" ? why + again : why, { cause }) };
  };
  const waits = typeof input.timeout === "number" ? Math.min(Math.max(input.timeout, 0), 3600) : 30;
  const tooLate = AbortSignal.timeout(Math.ceil((waits + ANSWER_SECONDS) * 1000));
  const request: RequestInit = {
    method: "POST",
    headers: { Authorization: `Bearer ${token}`, "Content-Type": "application/json", "Forkdesk-Collect": "manual" },
    body: JSON.stringify(input),
    redirect: "manual",
    signal: signal ? AbortSignal.any([signal, tooLate]) : tooLate,
  };
  let response: Response;
  let text: string;
  try {
    response = await fetch(`${url}/v1/${operation}`, request);
    text = await response.text();
  } catch (cause) {
    signal?.throwIfAborted();
    return away(cause);
  }
  const body = parse(text);
  if (body && response.ok) return { reply: body };
  if (body?.error?.code) {
    const retryAfter = Number(response.headers.get("Retry-After"));
    return { error: new ForkdeskError(body.error.code, body.error.message), retryAfter };
  }
  // A server error that is not in the desk's format comes from a proxy whose desk is down.
  if (response.status >= 500) return away();
  return { error: new ForkdeskError("garbled", `What answers at ${url} is not a desk.`) };
}

function parse(text: string): (Json & { error?: { code?: string; message: string } }) | undefined {
  try {
    const value = JSON.parse(text);
    return typeof value === "object" ? value : undefined;
  } catch {
    return undefined;
  }
}
