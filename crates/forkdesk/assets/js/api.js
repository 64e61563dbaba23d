/** Talks to the desk: reads with a sign-in, and acts with a signature. */

import { hash, randomText, signWith, statementOf } from "./keys.js";
import { deviceKey } from "./keystore.js";
import * as passkey from "./passkey.js";
import { recall, remember } from "./storage.js";

const PATIENCE_MS = 30_000;
// Browsers let only this much outlive the page.
const KEEPALIVE_BYTES = 60_000;
const SIGN_IN = "/v1/browser.sign_in";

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
  const body = new TextEncoder().encode(JSON.stringify(input));
  const reply = await fetch(path, {
    method: "POST",
    body,
    headers: { "content-type": "application/json", ...(secret && { authorization: `Bearer ${secret}` }) },
    keepalive: path.startsWith("/v1/") && path !== SIGN_IN && body.length < KEEPALIVE_BYTES,
    signal: AbortSignal.any([AbortSignal.timeout(PATIENCE_MS), ...(signal ? [signal] : [])]),
  })
    .then((response) => response.json())
    .catch(() => {
      throw new Unreachable();
    });
  if (reply.error) throw new Refused(reply.error);
  return reply;
}

/** @type {{id: string, origin: string, credential: string}[]} */
let passkeys = [];
let passkeysAnywhere = 0;

export function hasPasskey() {
  return passkeysAnywhere > 0;
}

/** @param {typeof passkeys} hers */
export function sawPasskeys(hers) {
  passkeysAnywhere = hers.length;
  passkeys = hers.filter(({ origin }) => origin === location.origin);
}

/**
 * The statement quotes the ledger's head as this browser last saw it, and so seals the history before it.
 * @param {string} op
 * @param {object} input
 * @param {boolean} [inPerson] Whether to use a passkey.
 */
export async function sign(op, input, inPerson = false) {
  const statement = statementOf(op, input, op === "browser.sign_in" ? undefined : (recall("head") ?? undefined));
  if (inPerson) {
    if (passkeys.length === 0)
      throw new Error(
        `This takes a passkey, and you have none for ${location.origin}. To add one here, open a link from Add a device on a browser that has yours.`,
      );
    const keyOf = (/** @type {string} */ used) => passkeys.find(({ credential }) => credential === used)?.id ?? "";
    return passkey.sign(
      statement,
      passkeys.map(({ credential }) => credential),
      keyOf,
    );
  }
  const pair = await deviceKey();
  if (!pair) throw new Refused({ code: "unauthenticated", message: "This browser holds no key to the desk." });
  return signWith(pair, statement);
}

/**
 * Signs with the device key, and with a passkey if the desk says that this takes one.
 * @param {string} op
 * @param {object} input
 */
export async function act(op, input) {
  try {
    return await post(`/v1/${op}`, await sign(op, input));
  } catch (error) {
    if (!(error instanceof Refused && error.code === "passkey_required")) throw error;
    return post(`/v1/${op}`, await sign(op, input, true));
  }
}

/**
 * @param {AbortSignal} [signal]
 * @returns {Promise<string>}
 */
export async function signIn(signal) {
  const secret = randomText();
  await post(SIGN_IN, await sign("browser.sign_in", { secret_hash: await hash(secret) }), undefined, signal);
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
  return post(path, input, await signIn(signal), signal);
}
