/** The join page: makes this browser's key, and has the desk accept it on the strength of the link. */

import { act, post, read, sawPasskeys, signIn } from "./api.js";
import { find, messageOf } from "./dom.js";
import {
  describe,
  deviceLabel,
  hash,
  makeDeviceKey,
  makeLinkKey,
  newDeviceKey,
  openLinkKey,
  signText,
  signWith,
  statementOf,
} from "./keys.js";
import { deviceKey, keepDeviceKey } from "./keystore.js";
import * as passkey from "./passkey.js";
import { explain, focusOnFault, isSignedOut, Refused } from "./refusal.js";
import { showRecoveryLink, UNSEEN_RECOVERY } from "./secret.js";
import { isOnOffer, outwaitRestart, setUp, ticksOf } from "./setup.js";
import { deskId, recall, remember } from "./storage.js";
import { canPush, needsHomeScreen, subscribe } from "./subscription.js";
import { paintTimes } from "./time.js";

const form = /** @type {HTMLFormElement} */ (find("#join"));
const problem = find(".problem[role=alert]", form);
const link = location.hash.slice(1);
const [, purpose = "claim", secret = "", query = ""] = link.match(/^(device|recover)\.([^&]+)(.*)/) ?? [];
const hints = new URLSearchParams(query);
/** It outlives a try whose reply was lost, since the desk may then have the key already. @type {string | undefined} */
let recoverySecret;
/** The key of a try whose reply was lost, which may have used up the link. @type {CryptoKeyPair | undefined} */
let unanswered;

/** @param {Promise<unknown>} request Returns whether the desk knew the key that signed it. */
async function isAccepted(request) {
  try {
    await request;
    return true;
  } catch (error) {
    if (isSignedOut(error)) return false;
    throw error;
  }
}

async function isMember() {
  return Boolean(await deviceKey()) && isAccepted(signIn());
}

async function isClaimed() {
  return Boolean((await (await fetch("/v1")).json()).root);
}

function linkKey() {
  return openLinkKey(secret).catch(() => Promise.reject(new Error("This link is incomplete. Copy the whole of it.")));
}

/**
 * @param {CryptoKeyPair} pair
 * @param {string} op
 * @param {object} input
 */
async function send(pair, op, input) {
  return post(`/v1/${op}`, await signWith(pair, statementOf(op, input)));
}

/** @param {string} name */
function newPasskey(name) {
  return passkey.create(name).catch((error) => {
    throw new Error(`${messageOf(error)} Try again, or untick the passkey to go on without one.`);
  });
}

/** @param {FormData} fields */
function labelOf(fields) {
  return String(fields.get("label")).trim() || deviceLabel();
}

/** @param {FormData} fields */
async function join(fields) {
  if (unanswered && (await isAccepted(send(unanswered, "key.list", {})))) return settleIn(unanswered);
  const name = String(fields.get("name") ?? "").trim();
  const companions = fields.has("passkey") ? [await newPasskey(name || hints.get("guest") || "forkdesk")] : [];
  const recovery = fields.has("recovery") ? await makeLinkKey() : undefined;
  recoverySecret = recovery?.secret;
  if (recovery) remember(UNSEEN_RECOVERY, recovery.id);
  // Stored before it is sent, so that a lost reply cannot leave the desk claimed by a key that nobody has.
  // A key that works, though, is replaced only once the new one does.
  const pair = (await isMember()) ? await newDeviceKey() : await makeDeviceKey();
  const { id, spki } = await describe(pair.publicKey);
  const invite = purpose === "device" && (await linkKey());
  const credentials = invite
    ? {
        invite: (await describe(invite.publicKey)).id,
        vouch: await signText(invite.privateKey, `forkdesk vouch ${deskId} ${id}`),
      }
    : { invite: link, name };
  remember("joining", { link: await hash(link), key: id });
  await send(pair, "human.join", {
    ...credentials,
    public_key: spki,
    origin: location.origin,
    label: labelOf(fields),
    companions: [...companions, ...(recovery ? [{ kind: "recovery", public_key: recovery.spki }] : [])],
  }).catch((error) => {
    if (!(error instanceof Refused)) unanswered = pair;
    throw error;
  });
  await settleIn(pair);
}

/** @param {CryptoKeyPair} pair */
async function settleIn(pair) {
  await keepDeviceKey(pair);
  remember("sign-in", null);
  remember("newcomer", null);
}

/** Whether this browser's key came from this very link, as after a lost reply and a reload. */
async function hasJoinedByThisLink() {
  const joining = recall("joining");
  const pair = await deviceKey();
  return pair && joining?.link === (await hash(link)) && joining.key === (await describe(pair.publicKey)).id;
}

/** It also serves a browser that is signed in and has only lost its passkey. @param {FormData} fields */
async function recover(fields) {
  const recovery = await linkKey();
  const added = fields.has("passkey") ? await newPasskey("forkdesk") : undefined;
  const held = (await isMember()) && (await deviceKey());
  const mine = await describe((held || (await makeDeviceKey())).publicKey);
  const key = { public_key: mine.spki, origin: location.origin };
  if (!held) await send(recovery, "key.add", { key, label: labelOf(fields) });
  // Nothing else can add a passkey while a lost one is still listed.
  const newest = added && (await send(recovery, "key.add", { key: added, label: labelOf(fields) })).key;
  const warning = "Revoke all your other devices and passkeys? The standing rules that they signed end too.";
  if (!fields.has("lost") || !confirm(warning)) return;
  /** @type {{keys: {id: string, human: string, kind: string, revoked_at: number | null}[]}} */
  const { keys } = await send(recovery, "key.list", {});
  const me = keys.find(({ id }) => id === mine.id)?.human;
  for (const { id, human, kind, revoked_at } of keys) {
    if (human === me && kind !== "recovery" && id !== mine.id && id !== newest?.id && !revoked_at)
      await send(recovery, "key.revoke", { id });
  }
}

/** @param {string} name */
function field(name) {
  return /** @type {HTMLInputElement} */ (find(`[name=${name}]`, form));
}

const isFirstKey = purpose === "claim" || hints.has("guest");
// A browser may delete its key, so a first key comes with a passkey. And a human who has a passkey elsewhere could
// neither rule on high stakes here without one, nor add one later.
field("passkey").checked =
  isFirstKey || purpose === "recover" ? await passkey.isBuiltIn() : hints.has("passkey") && passkey.isAvailable;
// A guest who loses every key can be invited again. Whoever claims the desk has nobody to ask.
field("recovery").checked = purpose === "claim";
// A phone is where notices are wanted, however its link was made.
const isAPhone = hints.has("push") || matchMedia("(pointer: coarse)").matches;
field("push").checked = true;
field("model").checked = true;
field("label").value = deviceLabel();
const isNeeded = {
  name: purpose === "claim",
  passkey: passkey.isAvailable,
  recovery: isFirstKey,
  model: purpose === "claim",
  lost: purpose === "recover",
  push: purpose === "device" && canPush && isAPhone && !needsHomeScreen && Notification.permission !== "denied",
};
for (const [name, needed] of Object.entries(isNeeded)) if (!needed) field(name).closest("label")?.remove();
if (purpose !== "claim") find("#heading").textContent = purpose === "device" ? "Add this device" : "Recover your place";
if (hints.has("guest")) find("#heading").textContent = `Join this desk as ${hints.get("guest")}`;
if (!link) problem.textContent = "This link has lost the part after #. Copy the whole of it.";
if (!window.isSecureContext)
  problem.textContent = "Browsers make keys only on localhost or over HTTPS. Open the desk at such an address.";
if (needsHomeScreen && purpose === "device") {
  // Making a key here would use up the link.
  form.hidden = true;
  for (const part of ["#home-screen", "#join-here"]) find(part).hidden = false;
}
find("#join-here").addEventListener("click", () => {
  form.hidden = false;
  for (const part of ["#home-screen", "#join-here"]) find(part).hidden = true;
});
find("#copy-link").addEventListener("click", async () => {
  await navigator.clipboard.writeText(location.href);
  find("#copy-link").textContent = "Copied";
});
paintTimes();

async function fetchModel() {
  const pair = await deviceKey();
  if (pair) await send(pair, "model.fetch", {});
}

/** Returns where to go next. The key is made by now, so a failure leads to the page that can explain it. */
async function startPushing() {
  try {
    await act("notice.test", { id: await subscribe() });
    return "/";
  } catch (error) {
    sessionStorage.setItem("push problem", messageOf(error));
    return "/notices";
  }
}

/** Where the choices of `forkdesk up` can be made by themselves, if this link came with any. */
const setupPage = form.elements.namedItem("setup") && `/setup?id=${field("setup").value}`;

/** Returns where to go next. The desk is claimed by now, so a failure leads to the page that can try again. */
async function setUpThisMachine() {
  try {
    /** @type {{keys: {id: string, kind: string, origin: string, credential: string}[]}} */
    const { keys } = await read("/v1/key.list", {});
    sawPasskeys(keys.filter(({ kind }) => kind === "passkey"));
    // This form is not redrawn, so its `up` may have ended, and no agent must be let in for that.
    if (!(await isOnOffer(form))) return setupPage;
    return await setUp(form);
  } catch (error) {
    sessionStorage.setItem("setup problem", messageOf(error));
    return `${setupPage}&ticked=${ticksOf(form)},`;
  }
}

form.addEventListener("submit", async (event) => {
  event.preventDefault();
  const button = /** @type {HTMLButtonElement} */ (find("button", form));
  button.disabled = true;
  // Safari asks only while the tap is being handled.
  const permission = new FormData(form).has("push") ? Notification.requestPermission() : undefined;
  try {
    if (purpose === "recover") await recover(new FormData(form));
    else if (purpose === "device" || !(await isMember())) await join(new FormData(form));
    // The desk is claimed by now, and its Precedent page offers the model again.
    if (new FormData(form).has("model")) await fetchModel().catch(() => {});
    // The practice session starts while the recovery link is being put away.
    const next = setupPage && (await setUpThisMachine());
    if (recoverySecret) await showRecoveryLink(recoverySecret);
    if (next && !next.startsWith("/setup")) await outwaitRestart(form);
    location.replace(next || ((await permission) === "granted" ? await startPushing() : "/"));
  } catch (error) {
    // That page says if an admission has ended, and offers a new sign-in.
    if (isSignedOut(error) && recall("newcomer")) return location.replace("/sign-in");
    problem.textContent = explain(error, form);
    focusOnFault(error, form);
    button.disabled = false;
  }
});
addEventListener("hashchange", () => location.reload());
find("#opening").remove();
find("#joining").hidden = false;
if (isNeeded.name) field("name").focus();
if (await isMember().catch(() => false)) {
  if (purpose === "claim" || (await hasJoinedByThisLink())) location.replace(setupPage || "/");
  else if (purpose === "device") problem.textContent = "This browser is signed in already. Going on replaces its key.";
} else if (purpose === "claim" && link && (await isClaimed().catch(() => false))) {
  problem.textContent = "This desk is already claimed. To use it here too, choose Keys → Add a device where it was.";
  problem.scrollIntoView();
}
