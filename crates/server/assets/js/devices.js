/** Adding keys and humans, and signing in with a passkey or a pasted link. */

import { act, hasPasskey, post, read } from "./api.js";
import { find, messageOf, on, setText } from "./dom.js";
import { attempt, tell } from "./forms.js";
import { describe, deviceLabel, makeDeviceKey, makeLinkKey, statementOf } from "./keys.js";
import { askToPersist } from "./keystore.js";
import * as passkey from "./passkey.js";
import { Refused } from "./refusal.js";
import { closeSecret, showRecoveryLink, showSecret, UNSEEN_RECOVERY } from "./secret.js";
import { recall, remember } from "./storage.js";

/**
 * @param {HTMLElement} control It names the desk's public origin, if there is one.
 * @param {{name: string}} [guest]
 */
async function invite(control, guest) {
  const { spki, secret } = await makeLinkKey();
  await act("key.invite", { public_key: spki, guest });
  // After the secret come hints for the join page's wording. The desk goes by what was signed.
  const hints = new URLSearchParams(guest ? { guest: guest.name } : hasPasskey() ? { passkey: "" } : {});
  if ("push" in control.dataset) hints.set("push", "");
  const link = `${control.dataset.origin ?? location.origin}/join#device.${secret}${hints.size ? `&${hints}` : ""}`;
  const warning = "It works once, so show it to no agent. You can cancel it under Keys.";
  const about = guest
    ? `Send this link within three days. Whoever opens it becomes ${guest.name}.`
    : "Open this link on the other device within 15 minutes. Whoever opens it can rule as you.";
  // The wizard counts the devices at the public address, so one more means that the code was scanned.
  const before = control.dataset.devices;
  const closeOnceUsed = () => control.dataset.devices !== before && closeSecret();
  document.addEventListener("drawn", closeOnceUsed);
  void showSecret(guest ? `Invite ${guest.name}` : "Add a device", `${about} ${warning}`, link).then(() =>
    document.removeEventListener("drawn", closeOnceUsed),
  );
}

/** @param {HTMLFormElement} form */
function memberOf(form) {
  const fields = new FormData(form);
  const names = String(fields.get("campaigns")).split(",");
  const campaigns = names.map((name) => name.trim()).filter(Boolean);
  return {
    name: String(fields.get("name")).trim(),
    capabilities: ["read", ...fields.getAll("capabilities")],
    campaigns: campaigns.length ? campaigns : null,
  };
}

/**
 * @param {object} key
 * @param {string} usualName
 */
async function addKey(key, usualName) {
  const name = /** @type {HTMLInputElement} */ (find("#new-key-label"));
  await act("key.add", { key, label: name.value.trim() || usualName });
  name.value = "";
}

/** @param {string} human */
async function addPasskey(human) {
  await addKey(await passkey.create(human), deviceLabel()).catch((error) => {
    if (error instanceof Refused || !hasPasskey()) throw error;
    throw new Error(
      `${messageOf(error)} A new passkey must be signed by one that you have. If yours is lost, open your recovery link in this browser, and add the passkey there.`,
    );
  });
}

async function addRecoveryKey() {
  const { id, spki, secret } = await makeLinkKey();
  remember(UNSEEN_RECOVERY, id);
  await addKey({ kind: "recovery", public_key: spki }, "Recovery link");
  void showRecoveryLink(secret);
}

/** A recovery key whose link was lost with its page would otherwise pass for a way back in. */
async function warnOfUnseenRecoveryKey() {
  const unseen = recall(UNSEEN_RECOVERY);
  if (!unseen) return;
  /** @type {{keys: {id: string, revoked_at: number | null}[]}} */
  const { keys } = await read("/v1/key.list", {});
  remember(UNSEEN_RECOVERY, null);
  if (keys.some(({ id, revoked_at }) => id === unseen && !revoked_at))
    tell(
      "The page closed before you were done with your recovery link, which cannot be shown again. If you did not keep it, revoke your newest recovery key under Keys, and add another.",
      true,
    );
}

/** The passkey vouches for a new device key, so that ordinary rulings here stay one click. */
async function signInWithPasskey() {
  const { spki } = await describe((await makeDeviceKey()).publicKey);
  const statement = statementOf("key.add", {
    key: { public_key: spki, origin: location.origin },
    label: deviceLabel(),
  });
  const keyOf = async (/** @type {string} */ credential) => (await post("/v1/passkey.find", { credential })).key;
  await post("/v1/key.add", await passkey.sign(statement, [], keyOf));
  location.reload();
}

/**
 * The link opens at this address, whichever it names, since this is where the key is wanted.
 * @param {HTMLFormElement} form
 */
function openPastedLink(form) {
  // Mail and chat break long links with spaces, line breaks, quote marks and invisible characters.
  const pasted = String(new FormData(form).get("link")).replace(/[\s>\p{Cf}]/gu, "");
  const fragment = pasted.match(/\/join#([\w.&=%+*-]+)/)?.[1];
  if (fragment) location.assign(`/join#${fragment.replace(/\.$/, "")}`);
  else setText(find(".problem", form), "That is not a link to a desk. Copy the whole of it, with the part after #.");
}

export function start() {
  document.addEventListener("drawn", () => recall("sign-in") && askToPersist());
  // If the desk cannot be asked now, the next page asks.
  warnOfUnseenRecoveryKey().catch(() => {});
  on("submit", "#paste-link", (/** @type {HTMLFormElement} */ form, event) => {
    event.preventDefault();
    openPastedLink(form);
  });
  on("click", "#add-device", (button) => attempt(button, () => invite(button)));
  on("click", "#add-recovery", (button) => attempt(button, addRecoveryKey));
  on("click", "#use-passkey", (button) => attempt(button, signInWithPasskey));
  on("click", "#add-passkey", (button) => attempt(button, () => addPasskey(button.dataset.name ?? "")));
  on("submit", "#invite-form, form.member", (/** @type {HTMLFormElement} */ form, event) => {
    event.preventDefault();
    const member = memberOf(form);
    void attempt(form, () =>
      form.matches(".member") ? act("human.update", { member }) : invite(form, member).then(() => form.reset()),
    );
  });
}
