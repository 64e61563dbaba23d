/** This browser's own notices. It also tells the desk that you are here, so that your phone can wait. */

import { read } from "./api.js";
import { find, on } from "./dom.js";
import { state } from "./live.js";
import { recall, remember } from "./storage.js";

const TOUCH_EVERY_MS = 20_000;
// Long enough for a burst to become one notice.
const GATHER_MS = 2500;
const AFTER_QUIET_HOURS_MS = 60_000;

let touchedAt = Number.NEGATIVE_INFINITY;
let isGathering = false;
/** @type {Notification | undefined} */
let shown;

function touched() {
  if (performance.now() - touchedAt < TOUCH_EVERY_MS || state.waiting < 0) return;
  touchedAt = performance.now();
  read("/ui/touch", {}).catch(() => {});
}

function isOn() {
  return recall("told") !== null && globalThis.Notification?.permission === "granted";
}

async function notify() {
  const before = recall("told");
  const { told, message } = await read("/ui/alert", { told: before });
  // Another tab got there first.
  if (recall("told") !== before) return;
  remember("told", told);
  if (!message || document.hasFocus()) return;
  shown?.close();
  shown = new Notification(message.title, { body: message.body, icon: "/assets/icon.svg", tag: `forkdesk ${told}` });
  shown.onclick = () => {
    window.focus();
    if (location.pathname !== "/") location.assign(message.path);
  };
}

function check() {
  if (state.waiting === 0) shown?.close();
  if (!isOn() || state.isOffline || recall("told") === state.seq) return;
  if (document.hasFocus()) return remember("told", state.seq);
  if (isGathering) return;
  isGathering = true;
  setTimeout(async () => {
    await notify().catch(() => {});
    isGathering = false;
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
  box.checked = isGranted;
}

export function start() {
  for (const type of ["pointerdown", "pointermove", "keydown", "wheel"])
    addEventListener(type, touched, { passive: true });
  on("change", "#notify-here", toggle);
  document.addEventListener("drawn", () => {
    const box = document.getElementById("notify-here");
    if (box instanceof HTMLInputElement) box.checked = isOn();
    check();
  });
  setInterval(check, AFTER_QUIET_HOURS_MS);
}
