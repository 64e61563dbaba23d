/** The notices that an open tab shows, for a browser that takes no pushes. */

import { read } from "./api.js";
import { find, on } from "./dom.js";
import { state } from "./live.js";
import { recall, remember } from "./storage.js";
import { subscribed, worker } from "./subscription.js";

// Long enough for a burst to become one notice.
const GATHER_MS = 2500;
const AFTER_QUIET_HOURS_MS = 60_000;

let isGathering = false;
/** The desk's pulse when this tab last asked, unless it must ask again. @type {number | undefined} */
let askedAt;
/** @type {Notification | undefined} */
let shown;

function isOn() {
  return recall("told") !== null && globalThis.Notification?.permission === "granted";
}

/** @param {{title: string, body: string, path: string}} message */
async function show({ title, body, path }) {
  const options = { body, icon: "/assets/icons/192.png", data: { path } };
  shown?.close();
  try {
    shown = new Notification(title, options);
  } catch {
    // On Android only a worker can show one.
    return (await worker()).showNotification(title, options);
  }
  shown.onclick = () => {
    window.focus();
    if (location.pathname !== "/" || path.startsWith("/session/")) location.assign(path);
  };
}

async function notify() {
  const { pulse, seq } = state;
  const before = { told: recall("told"), since: recall("told since"), held: recall("told held") ?? [] };
  const { told, since, held, message } = await read("/ui/alert", before);
  // Another tab got there first.
  if (recall("told") !== before.told || recall("told since") !== before.since) return;
  remember("told", told);
  remember("told since", since);
  remember("told held", held);
  // In quiet hours the desk keeps something back.
  askedAt = told >= seq && since !== before.since ? pulse : undefined;
  if (message && !document.hasFocus()) await show(message);
}

function check() {
  if (state.waiting + state.sessions === 0 && !shown?.data?.path.startsWith("/session/")) shown?.close();
  if (!isOn() || subscribed() || state.isOffline) return;
  if (document.hasFocus()) {
    remember("told", state.seq);
    remember("told held", state.held);
    return remember("told since", null);
  }
  if (isGathering || askedAt === state.pulse) return;
  isGathering = true;
  setTimeout(async () => {
    const { pulse } = state;
    await notify().catch(() => {});
    isGathering = false;
    if (state.pulse !== pulse) check();
  }, GATHER_MS);
}

/** @param {HTMLInputElement} box */
async function toggle(box) {
  const isGranted = box.checked && (await globalThis.Notification?.requestPermission()) === "granted";
  find("#browser-notices .problem").textContent =
    box.checked && !isGranted
      ? "This browser does not allow notices from the desk. Allow them in its site settings."
      : "";
  remember("told", isGranted ? state.seq : null);
  remember("told since", null);
  box.checked = isGranted;
}

export function start() {
  on("change", "#notify-here", toggle);
  document.addEventListener("drawn", () => {
    const box = document.getElementById("notify-here");
    if (box instanceof HTMLInputElement) box.checked = isOn();
    check();
  });
  setInterval(check, AFTER_QUIET_HOURS_MS);
}
