/** Passkeys. One signs a statement by taking its hash as the WebAuthn challenge. */

import { sleep } from "./dom.js";
import { decode, encode, hash } from "./keys.js";

const ES256 = -7;
const EDDSA = -8;
const RS256 = -257;
const ANSWER_MS = 3000;

/** WebAuthn works on host names, never on addresses. */
export const isAvailable =
  "PublicKeyCredential" in window && /[a-z]/.test(location.hostname) && !location.hostname.startsWith("[");

/** Whether this device can keep a passkey by itself, with no security key or phone. */
export async function isBuiltIn() {
  if (!isAvailable) return false;
  const answer = PublicKeyCredential.isUserVerifyingPlatformAuthenticatorAvailable().catch(() => false);
  // The join page waits for this, and some browsers never answer.
  return Promise.race([answer, sleep(ANSWER_MS).then(() => false)]);
}

/** @param {unknown} error */
function explained(error) {
  const wasDismissed = error instanceof DOMException && error.name === "NotAllowedError";
  return Promise.reject(wasDismissed ? new Error("The passkey was not used, so nothing was signed.") : error);
}

/** @param {string} name */
export async function create(name) {
  if (!isAvailable) throw new Error("This browser has no passkeys at this address.");
  /** @type {PublicKeyCredentialCreationOptions} */
  const publicKey = {
    rp: { name: "forkdesk" },
    // A new id each time, or the authenticator would replace a passkey that the desk still expects.
    user: { id: crypto.getRandomValues(new Uint8Array(16)), name, displayName: name },
    challenge: crypto.getRandomValues(new Uint8Array(32)),
    pubKeyCredParams: [ES256, EDDSA, RS256].map((alg) => ({ type: "public-key", alg })),
    authenticatorSelection: { residentKey: "required", userVerification: "required" },
  };
  const made = /** @type {PublicKeyCredential} */ (await navigator.credentials.create({ publicKey }).catch(explained));
  const spki = /** @type {AuthenticatorAttestationResponse} */ (made.response).getPublicKey();
  if (!spki) throw new Error("This browser does not give out that passkey's public key.");
  return { kind: "passkey", public_key: encode(spki), origin: location.origin, credential: encode(made.rawId) };
}

/**
 * @param {string} statement
 * @param {string[]} credentials The passkeys that will do. With none, the human chooses among those that the browser has.
 * @param {(credential: string) => Promise<string> | string} keyOf
 * @returns {Promise<import("./keys.js").Envelope>}
 */
export async function sign(statement, credentials, keyOf) {
  /** @type {PublicKeyCredentialRequestOptions} */
  const publicKey = {
    challenge: decode(await hash(statement)),
    allowCredentials: credentials.map((id) => ({ type: "public-key", id: decode(id) })),
    userVerification: "required",
  };
  const used = /** @type {PublicKeyCredential} */ (await navigator.credentials.get({ publicKey }).catch(explained));
  const { signature, authenticatorData, clientDataJSON } = /** @type {AuthenticatorAssertionResponse} */ (
    used.response
  );
  return {
    statement,
    key: await keyOf(encode(used.rawId)),
    signature: encode(signature),
    authenticator_data: encode(authenticatorData),
    client_data_json: encode(clientDataJSON),
  };
}
