/** Talks to the desk: reads with a sign-in, and acts with a signature. */

import { deviceKey, hash, randomText, signWith } from "./keys.js";
import { recall, remember } from "./storage.js";

const PATIENCE_MS = 30_000;
// Browsers let only this much outlive the page.
const KEEPALIVE_BYTES = 60_000;

export class Refused extends Error {
  /** @param {{code: string, message: string}} refusal */
  constructor({ code, message }) {
    super(message);
    this.code = code;
  }
}

/** The request may or may not have arrived. */
export class Unreachable extends Error {
  constructor() {
    super("The desk cannot be reached.");
  }
}

/** @param {unknown} error */
export function isSignedOut(error) {
  return error instanceof Refused && error.code === "unauthenticated";
}

/**
 * @param {string} path
 * @param {object} input
 * @param {string} [secret]
 * @param {AbortSignal} [signal]
 * @returns {Promise<any>}
 */
export async function post(path, input, secret, signal) {
  const body = new Blob([JSON.stringify(input)], { type: "application/json" });
  const reply = await fetch(path, {
    method: "POST",
    body,
    headers: secret ? { authorization: `Bearer ${secret}` } : {},
    keepalive: path.startsWith("/v1/") && body.size < KEEPALIVE_BYTES,
    signal: AbortSignal.any([AbortSignal.timeout(PATIENCE_MS), ...(signal ? [signal] : [])]),
  })
    .then((response) => response.json())
    .catch(() => {
      throw new Unreachable();
    });
  if (reply.error) throw new Refused(reply.error);
  return reply;
}

/** @type {import("./keys.js").Head | undefined} */
let head;

/** @param {import("./keys.js").Head} seen Goes into each later statement, which thereby seals the history before it. */
export function sawHead(seen) {
  head = seen;
}

/**
 * @param {string} op
 * @param {object} input
 */
export async function sign(op, input) {
  const pair = await deviceKey();
  if (!pair) throw new Refused({ code: "unauthenticated", message: "This browser holds no key to the desk." });
  return signWith(pair, op, input, op === "browser.sign_in" ? undefined : head);
}

/**
 * @param {string} op
 * @param {object} input
 */
export async function act(op, input) {
  return post(`/v1/${op}`, await sign(op, input));
}

/** @returns {Promise<string>} */
export async function signIn() {
  const secret = randomText();
  await act("browser.sign_in", { secret_hash: await hash(secret) });
  remember("sign-in", secret);
  return secret;
}

/**
 * Signs in again by itself when a sign-in has lapsed.
 * @param {string} path
 * @param {object} input
 * @param {AbortSignal} [signal]
 */
export async function read(path, input, signal) {
  const secret = recall("sign-in");
  try {
    if (secret) return await post(path, input, secret, signal);
  } catch (error) {
    if (!isSignedOut(error)) throw error;
    remember("sign-in", null);
  }
  return post(path, input, await signIn(), signal);
}
