/** The device key, which scripts can use and cannot read, and the statements that it signs. */

import { keepDeviceKey } from "./keystore.js";
import { deskId } from "./storage.js";

/** @typedef {{statement: string, key: string, signature: string, authenticator_data?: string, client_data_json?: string}} Envelope */
/** @typedef {{seq: number, hash: string}} Head */

const CURVE = { name: "ECDSA", namedCurve: "P-256" };
const utf8 = new TextEncoder();

/** JSON text that goes into a statement unparsed, since parsing would round large integers. */
export class Verbatim {
  /** @param {string} json */
  constructor(json) {
    JSON.parse(json);
    this.json = json;
  }
}

/** @param {ArrayBuffer | Uint8Array} bytes */
export function encode(bytes) {
  const binary = String.fromCharCode(...new Uint8Array(bytes));
  return btoa(binary).replaceAll("+", "-").replaceAll("/", "_").replaceAll("=", "");
}

/** @param {string} text */
export function decode(text) {
  const binary = atob(text.replaceAll("-", "+").replaceAll("_", "/"));
  // A screenshot has millions of bytes, and a callback for each takes seconds on a phone.
  const bytes = new Uint8Array(binary.length);
  for (let at = 0; at < binary.length; at++) bytes[at] = binary.charCodeAt(at);
  return bytes;
}

/** @param {string | BufferSource} data */
export async function hash(data) {
  return encode(await crypto.subtle.digest("SHA-256", typeof data === "string" ? utf8.encode(data) : data));
}

export function randomText() {
  return encode(crypto.getRandomValues(new Uint8Array(32)));
}

/** @param {CryptoKey} publicKey */
export async function describe(publicKey) {
  const spki = await crypto.subtle.exportKey("spki", publicKey);
  return { id: await hash(spki), spki: encode(spki) };
}

/**
 * @param {CryptoKey} privateKey
 * @param {string} text
 */
export async function signText(privateKey, text) {
  return encode(await crypto.subtle.sign({ name: "ECDSA", hash: "SHA-256" }, privateKey, utf8.encode(text)));
}

export function newDeviceKey() {
  return crypto.subtle.generateKey(CURVE, false, ["sign"]);
}

export async function makeDeviceKey() {
  return keepDeviceKey(await newDeviceKey());
}

/** A key for an invite or a recovery link. `secret` goes in a link's fragment, which browsers never send. */
export async function makeLinkKey() {
  const pair = await crypto.subtle.generateKey(CURVE, true, ["sign"]);
  return {
    ...(await describe(pair.publicKey)),
    secret: encode(await crypto.subtle.exportKey("pkcs8", pair.privateKey)),
  };
}

/** @param {string} secret */
export async function openLinkKey(secret) {
  const privateKey = await crypto.subtle.importKey("pkcs8", decode(secret), CURVE, true, ["sign"]);
  const { kty, crv, x, y } = await crypto.subtle.exportKey("jwk", privateKey);
  const publicKey = await crypto.subtle.importKey("jwk", { kty, crv, x, y }, CURVE, true, ["verify"]);
  return { privateKey, publicKey };
}

/**
 * @param {string} op
 * @param {object} input
 * @param {Head} [head] The ledger as last seen.
 */
export function statementOf(op, input, head) {
  /** @type {Map<string, string>} */
  const verbatim = new Map();
  const fields = { desk: deskId, op, input, nonce: randomText(), at: Math.floor(Date.now() / 1000), head };
  let statement = JSON.stringify(fields, (_, value) => {
    if (!(value instanceof Verbatim)) return value;
    const marker = randomText();
    verbatim.set(`"${marker}"`, value.json);
    return marker;
  });
  for (const [marker, json] of verbatim) statement = statement.replace(marker, () => json);
  return statement;
}

/**
 * @param {CryptoKeyPair} pair
 * @param {string} statement
 * @returns {Promise<Envelope>}
 */
export async function signWith(pair, statement) {
  return { statement, key: (await describe(pair.publicKey)).id, signature: await signText(pair.privateKey, statement) };
}

/** What to call this browser's keys. */
export function deviceLabel() {
  /** @param {Record<string, string>} names What to look for in the user agent, and what to call it. */
  const first = (names) => Object.entries(names).find(([sign]) => navigator.userAgent.includes(sign))?.[1];
  const browser = first({ Firefox: "Firefox", "Edg/": "Edge", Chrom: "Chrome", Safari: "Safari" }) ?? "A browser";
  const system = first({
    Android: "Android",
    iPhone: "iPhone",
    iPad: "iPad",
    Windows: "Windows",
    Mac: "macOS",
    Linux: "Linux",
  });
  return system ? `${browser} on ${system}` : browser;
}
