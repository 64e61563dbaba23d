/** This browser's subscription to the desk's pushes. */

import { act, read } from "./api.js";
import { messageOf } from "./dom.js";
import { decode, encode } from "./keys.js";
import { recall, remember } from "./storage.js";

/** A browser with no push service may never answer. */
const PATIENCE_MS = 15_000;

export const canPush = "serviceWorker" in navigator && "PushManager" in globalThis && "Notification" in globalThis;

/** iOS pushes only to a page that was opened from the Home Screen. An iPad says that it is a Mac. */
export const needsHomeScreen =
  /iPhone|iPad|Macintosh/.test(navigator.userAgent) &&
  navigator.maxTouchPoints > 0 &&
  !matchMedia("(display-mode: standalone)").matches &&
  !("standalone" in navigator && navigator.standalone);

export async function worker() {
  await navigator.serviceWorker.register("/worker.js");
  return navigator.serviceWorker.ready;
}

/** The destination that this browser has made, if it has. @returns {{id: string, endpoint: string} | null} */
export function subscribed() {
  return globalThis.Notification?.permission === "granted" ? recall("push") : null;
}

/** Safari asks only while a tap is being handled, so call this before anything is waited for. */
export async function askPermission() {
  if (!canPush) throw new Error("This browser cannot take pushes.");
  if ((await Notification.requestPermission()) !== "granted")
    throw new Error("This browser does not allow notices from the desk. Allow them in its settings for this site.");
}

/** @param {string} key */
async function subscription(key) {
  const { pushManager } = await worker();
  const earlier = await pushManager.getSubscription();
  const earlierKey = earlier?.options.applicationServerKey;
  // Another desk may have been served at this address.
  if (earlier && earlierKey && encode(earlierKey) !== key) await earlier.unsubscribe();
  return pushManager.subscribe({ userVisibleOnly: true, applicationServerKey: decode(key) });
}

/** Subscribes, and has the desk push here. Returns the destination's id. */
export async function subscribe() {
  const { push_key } = await read("/v1/notice.list", {});
  /** @type {Promise<never>} */
  const tooLate = new Promise((_, reject) => setTimeout(reject, PATIENCE_MS, new Error("it did not answer")));
  const made = await Promise.race([subscription(push_key), tooLate]).catch((error) => {
    throw new Error(`This browser's push service cannot be used (${messageOf(error)}). Some browsers switch it off.`);
  });
  const { endpoint = "", keys } = made.toJSON();
  const { id } = await act("notice.add", { service: "push", url: endpoint, keys });
  const earlier = recall("push");
  remember("push", { id, endpoint });
  if (earlier && earlier.id !== id) await act("notice.remove", { id: earlier.id });
  return id;
}

export async function unsubscribe() {
  const earlier = recall("push");
  if (earlier) await act("notice.remove", { id: earlier.id });
  remember("push", null);
  await (await (await worker()).pushManager.getSubscription())?.unsubscribe();
}

/** A push service can replace a subscription at any time, and the desk must then be told. */
export async function renew() {
  const { pushManager } = await worker();
  const own = subscribed();
  if (own && (await pushManager.getSubscription())?.endpoint !== own.endpoint) await subscribe();
}
