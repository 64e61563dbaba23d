/** Switching pushes to this device on and off, and the badge on the installed page. */

import { act } from "./api.js";
import { find, messageOf, on, setText } from "./dom.js";
import { refresh, state } from "./live.js";
import { recall, remember } from "./storage.js";
import {
  askPermission,
  canPush,
  needsHomeScreen,
  renew,
  subscribe,
  subscribed,
  unsubscribe,
  worker,
} from "./subscription.js";

let badge = -1;

function paint() {
  if (!document.getElementById("push")) return;
  const fromJoining = sessionStorage.getItem("push problem");
  sessionStorage.removeItem("push problem");
  if (fromJoining) setText(find("#push .problem"), `This device has its key, but gets no notices yet. ${fromJoining}`);
  const id = subscribed()?.id;
  // It may have been removed or switched off in the list, from any device.
  const isOn = id !== undefined && document.querySelector(`#destination-${id}[data-enabled]`) !== null;
  find("#push-on").hidden = !isOn;
  find("#push-off").hidden = isOn || needsHomeScreen;
  find("#home-screen").hidden = !needsHomeScreen;
  find("#browser-notices").hidden = isOn || needsHomeScreen;
  if (id !== undefined && !document.getElementById(`destination-${id}`) && !find("#start-push").ariaBusy)
    remember("push", null);
}

/** The count is left as it was in an outage, which must not look like an empty queue. */
async function paintBadge() {
  const count = state.waiting + state.sessions;
  if (state.isOffline || state.waiting < 0 || count === badge) return;
  badge = count;
  await navigator.setAppBadge?.(count);
  if (count > 0 || !canPush || document.hidden) return;
  for (const shown of await (await worker()).getNotifications()) shown.close();
}

/**
 * @param {HTMLElement} button
 * @param {() => Promise<unknown>} work
 */
async function change(button, work) {
  if (button.ariaBusy) return;
  button.ariaBusy = "true";
  setText(find("#push .problem"), "");
  await work().catch((error) => setText(find("#push .problem"), messageOf(error)));
  await refresh({ isAskedFor: true });
  button.ariaBusy = null;
}

async function startPushing() {
  await askPermission();
  // A subscription that the push service has ended would only be made again as it was.
  if (recall("push")) await unsubscribe();
  await act("notice.test", { id: await subscribe() });
}

export function start() {
  on("click", "#start-push", (button) => change(button, startPushing));
  on("click", "#stop-push", (button) => change(button, unsubscribe));
  document.addEventListener("drawn", () => {
    paint();
    paintBadge().catch(() => {});
  });
  // If this fails, the next page tries again.
  document.addEventListener("drawn", () => canPush && renew().catch(() => {}), { once: true });
}
