/** Talks to the desk: reads with a sign-in, and acts with a signature. */

import { sleep } from "./dom.js";
import { hash, randomText, signWith, statementOf } from "./keys.js";
import { deviceKey } from "./keystore.js";
import * as passkey from "./passkey.js";
import { isSignedOut, Refused } from "./refusal.js";
import { recall, remember, remembered } from "./storage.js";

const PATIENCE_MS = 30_000;
const PATIENCE_WITH_A_FILE_MS = 30 * 60_000;
// Browsers let only this much outlive the page.
const KEEPALIVE_BYTES = 60_000;
const FIRST_RETRY_MS = 250;
const LONGEST_RETRY_MS = 3000;
const SIGN_IN = "/v1/browser.sign_in";

/** The request may or may not have arrived. */
export class Unreachable extends Error {
  constructor() {
    super("The desk cannot be reached.");
  }
}

/** @typedef {{onSent?: (bytes: number) => void, onReceived?: (bytes: number) => void}} Progress */

/**
 * As `fetch`, which cannot tell how much it has sent.
 * @param {string} path
 * @param {{body: BufferSource, headers: Record<string, string>, signal: AbortSignal}} request
 * @param {Progress} progress
 */
function withProgress(path, { body, headers, signal }, { onSent, onReceived }) {
  return new Promise((resolve, reject) => {
    signal.throwIfAborted();
    const request = Object.assign(new XMLHttpRequest(), { responseType: "json", onerror: reject, onabort: reject });
    request.open("POST", path);
    for (const [name, value] of Object.entries(headers)) request.setRequestHeader(name, value);
    request.upload.onprogress = ({ loaded }) => onSent?.(loaded);
    request.onprogress = ({ loaded }) => onReceived?.(loaded);
    request.onload = () => (request.response ? resolve(request.response) : reject());
    signal.addEventListener("abort", () => request.abort());
    request.send(body);
  });
}

/**
 * @param {string} path
 * @param {object} input
 * @param {string} [secret]
 * @param {AbortSignal} [signal]
 * @param {Progress} [progress]
 * @returns {Promise<any>}
 */
export async function post(path, input, secret, signal, progress) {
  const body = new TextEncoder().encode(JSON.stringify(input));
  const patience = path.includes("/attachment") ? PATIENCE_WITH_A_FILE_MS : PATIENCE_MS;
  const request = {
    method: "POST",
    body,
    headers: { "content-type": "application/json", ...(secret && { authorization: `Bearer ${secret}` }) },
    keepalive: path.startsWith("/v1/") && path !== SIGN_IN && body.length < KEEPALIVE_BYTES,
    signal: AbortSignal.any([AbortSignal.timeout(patience), ...(signal ? [signal] : [])]),
  };
  const replied = progress ? withProgress(path, request, progress) : fetch(path, request).then((reply) => reply.json());
  const reply = await replied.catch(() => {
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

/** @param {typeof passkeys} own The reader's passkeys, at every origin. */
export function sawPasskeys(own) {
  passkeysAnywhere = own.length;
  passkeys = own.filter(({ origin }) => origin === location.origin);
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
    const credentials = passkeys.map(({ credential }) => credential);
    return passkey.sign(statement, credentials, keyOf);
  }
  const pair = await deviceKey();
  if (!pair) throw new Refused({ code: "unauthenticated", message: "This browser holds no key to the desk." });
  return signWith(pair, statement);
}

/** The desk refused a statement that it may have stored before, so nobody can say which. */
export class Unconfirmed extends Error {
  /** @param {Refused} refusal */
  constructor(refusal) {
    super(`The desk's reply was lost, and this may have been recorded. Asking again failed: ${refusal.message}`);
  }
}

/** The statements that may or may not have been stored. @type {Set<Envelope>} */
const inDoubt = new Set();

/**
 * @param {Envelope} envelope
 * @param {string} why Empty once the desk has answered.
 */
function noteDoubt(envelope, why) {
  if (why) inDoubt.add(envelope);
  else if (!inDoubt.delete(envelope) || inDoubt.size > 0) return;
  document.dispatchEvent(new CustomEvent("doubt", { detail: why }));
}

/**
 * Sends a signed statement until the desk says what became of it. The desk knows a statement that it has stored, so
 * nothing is recorded twice, and a `Refused` from here means that nothing was recorded at all.
 * @param {string} op
 * @param {Envelope} envelope
 * @param {boolean} [wasSent] Whether it may have arrived already.
 * @returns {Promise<any>} The reply. With `resent`, it may lack what the desk says only once.
 */
async function deliver(op, envelope, wasSent = false) {
  let resent = wasSent;
  try {
    for (let pause = FIRST_RETRY_MS; ; pause = Math.min(2 * pause, LONGEST_RETRY_MS)) {
      const { reply, error } = await post(`/v1/${op}`, envelope).then(
        (reply) => ({ reply, error: null }),
        (error) => ({ reply: null, error }),
      );
      if (reply) return { ...reply, resent: resent || reply.repeated === true };
      const isUndecided = error.code === "unavailable" || (resent && error.code === "rate_limited");
      if (error instanceof Refused && !isUndecided) throw resent ? afterDoubt(error) : error;
      resent = true;
      noteDoubt(envelope, error.message);
      await sleep(pause);
    }
  } finally {
    noteDoubt(envelope, "");
  }
}

/** @param {Refused} refusal The refusal of a statement that was sent before. */
function afterDoubt(refusal) {
  // The desk looks for a statement before it checks the time, so one that is too old was never stored.
  if (refusal.blamesClock)
    return new Refused({ code: "too_late", message: "It did not reach the desk within ten minutes. Sign it again." });
  return isSignedOut(refusal) || refusal.code === "internal" ? new Unconfirmed(refusal) : refusal;
}

/** @typedef {import("./keys.js").Envelope} Envelope */
/**
 * Where an act's text came from. Text that outlives the page could be sent a second time, so its statement outlives
 * the page too, under the same name.
 * @typedef {{name: string, values?: object}} Source
 */
/** @typedef {{op: string, input: object, envelope: Envelope, source: Source}} Unsettled */

/** The acts that the desk has not answered yet, by what they say. @type {Map<string, Promise<any>>} */
const underWay = new Map();

/**
 * @param {string} op
 * @param {object} input
 * @param {() => Promise<any>} begin Not called if the same act is under way.
 */
function once(op, input, begin) {
  const key = JSON.stringify([op, input]);
  const outcome = underWay.get(key) ?? begin().finally(() => underWay.delete(key));
  underWay.set(key, outcome);
  return outcome;
}

/**
 * @param {Unsettled} unsettled
 * @param {boolean} wasSent
 */
export function deliverAcrossReloads(unsettled, wasSent) {
  const name = `unsettled ${unsettled.source.name}`;
  remember(name, unsettled);
  return deliver(unsettled.op, unsettled.envelope, wasSent).finally(() => remember(name, null));
}

/**
 * Signs with the device key, and with a passkey if the desk says that this takes one. Then it delivers the statement.
 * @param {string} op
 * @param {object} input
 * @param {Source} [source]
 */
export function act(op, input, source) {
  /** @param {boolean} inPerson */
  const attempt = async (inPerson) => {
    const envelope = await sign(op, input, inPerson);
    return source ? deliverAcrossReloads({ op, input, envelope, source }, false) : deliver(op, envelope);
  };
  const needsPasskey = (/** @type {unknown} */ error) => error instanceof Refused && error.code === "passkey_required";
  return once(op, input, () =>
    attempt(false).catch((error) => (needsPasskey(error) ? attempt(true) : Promise.reject(error))),
  );
}

/** What an earlier page left unsettled, by its source's name. @type {Map<string, Unsettled & {outcome: Promise<any>}>} */
export const resumed = new Map();

/** Goes on delivering what an earlier page had signed and not seen answered. */
export function resume() {
  return remembered("unsettled ").map((name) => {
    /** @type {Unsettled} */
    const unsettled = recall(`unsettled ${name}`);
    const outcome = once(unsettled.op, unsettled.input, () => deliverAcrossReloads(unsettled, true));
    const delivery = { ...unsettled, outcome };
    resumed.set(name, delivery);
    return delivery;
  });
}

/**
 * @param {AbortSignal} [signal]
 * @returns {Promise<string>}
 */
export async function signIn(signal) {
  const newcomer = recall("newcomer");
  if (newcomer?.isRequested && !(await deviceKey())) {
    // The config may let them read until a manager answers their request.
    const reading = await post("/ui/sign-in-read", { secret: newcomer.browser.secret }, undefined, signal);
    remember("sign-in", reading.secret);
    return reading.secret;
  }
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
 * @param {Progress} [progress]
 */
export async function read(path, input, signal, progress) {
  const secret = recall("sign-in");
  try {
    if (secret) return await post(path, input, secret, signal, progress);
  } catch (error) {
    if (!isSignedOut(error)) throw error;
    remember("sign-in", null);
  }
  return post(path, input, await signIn(signal), signal, progress);
}
