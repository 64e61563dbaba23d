/** The join page: makes this browser's key, and has the desk accept it on the strength of the link. */

import { isSignedOut, post, signIn } from "./api.js";
import { find, messageOf } from "./dom.js";
import { describe, deviceKey, makeDeviceKey, openInvite, signText, signWith } from "./keys.js";
import { deskId } from "./storage.js";

const form = /** @type {HTMLFormElement} */ (find("#join"));
const problem = find(".problem", form);
const link = location.hash.slice(1);
const deviceSecret = link.match(/^device\.(.+)/)?.[1];

function deviceLabel() {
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

/** A key that works is never replaced. */
async function isMember() {
  if (!(await deviceKey())) return false;
  try {
    await signIn();
    return true;
  } catch (error) {
    if (isSignedOut(error) && !messageOf(error).includes("clock")) return false;
    throw error;
  }
}

/** @param {string} keyId */
async function credentials(keyId) {
  if (!deviceSecret) return { invite: link, name: String(new FormData(form).get("name")).trim() };
  const invite = await openInvite(deviceSecret).catch(() => {
    throw new Error("This link is incomplete. Copy the whole of it.");
  });
  return { invite: invite.id, vouch: await signText(invite.privateKey, `forkdesk vouch ${deskId} ${keyId}`) };
}

async function join() {
  if (!(await isMember())) {
    // Stored before it is sent, so that a lost reply cannot leave the desk claimed by a key that nobody has.
    const pair = await makeDeviceKey();
    const { id, spki } = await describe(pair.publicKey);
    const input = { ...(await credentials(id)), public_key: spki, label: deviceLabel() };
    await post("/v1/human.join", await signWith(pair, "human.join", input));
  }
  location.replace("/");
}

if (deviceSecret) {
  find("#heading").textContent = "Add this device";
  find("#name-field").remove();
}
if (!link) problem.textContent = "This link has lost the part after #. Copy the whole of it.";
if (!window.isSecureContext)
  problem.textContent = "Browsers make keys only on localhost or over HTTPS. Open the desk at such an address.";

form.addEventListener("submit", async (event) => {
  event.preventDefault();
  const button = /** @type {HTMLButtonElement} */ (find("button", form));
  button.disabled = true;
  await join().catch((error) => {
    problem.textContent = messageOf(error);
    button.disabled = false;
  });
});
addEventListener("hashchange", () => location.reload());
if (await isMember().catch(() => false)) location.replace("/");
