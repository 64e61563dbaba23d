/** Shows a secret once, and forgets it when the dialog closes. Also the buttons that copy and close. */

import { encode } from "../vendor/uqr.js";
import { find, on } from "./dom.js";
import { remember } from "./storage.js";

const SVG = "http://www.w3.org/2000/svg";
const dialog = /** @type {HTMLDialogElement} */ (find("#secret"));

/** @param {string} text Drawn here, since the desk must never see it. */
function qrCode(text) {
  const { size, data } = encode(text, { border: 4 });
  const path = document.createElementNS(SVG, "path");
  const squares = data.flatMap((row, y) => row.map((isDark, x) => (isDark ? `M${x} ${y}h1v1h-1z` : "")));
  path.setAttribute("d", squares.join(""));
  const svg = document.createElementNS(SVG, "svg");
  svg.setAttribute("viewBox", `0 0 ${size} ${size}`);
  svg.setAttribute("role", "img");
  svg.setAttribute("aria-label", "The link as a QR code");
  svg.append(path);
  return svg;
}

/**
 * Resolves when it is closed.
 * @param {string} title
 * @param {string} about
 * @param {string} secret
 */
export function showSecret(title, about, secret) {
  find("#secret-title").textContent = title;
  find("#secret-about").textContent = about;
  find("#secret-text").textContent = secret;
  if (secret.startsWith("https://")) find("#secret-code").replaceChildren(qrCode(secret));
  dialog.showModal();
  return new Promise((resolve) => dialog.addEventListener("close", resolve, { once: true }));
}

/** For a link that has been used. */
export const closeSecret = () => dialog.close();

/** Names the recovery key whose link has not been seen through to Done. The link itself is never stored. */
export const UNSEEN_RECOVERY = "unseen recovery key";

/** @param {string} secret */
export async function showRecoveryLink(secret) {
  const about =
    "Print it, or put it in your password manager. It is shown only this once, and whoever has it can become you. If the desk moves, change the address before /join.";
  const askBeforeLeaving = (/** @type {Event} */ event) => event.preventDefault();
  addEventListener("beforeunload", askBeforeLeaving);
  await showSecret("Your recovery link", about, `${location.origin}/join#recover.${secret}`);
  removeEventListener("beforeunload", askBeforeLeaving);
  remember(UNSEEN_RECOVERY, null);
}

dialog.addEventListener("close", () => {
  for (const part of ["#secret-text", "#secret-code"]) find(part).replaceChildren();
});
on("click", "[data-close]", (button) => button.closest("dialog")?.close());
on("click", "[data-copy]", async (button) => {
  await navigator.clipboard.writeText(button.previousElementSibling?.textContent ?? "");
  button.textContent = "Copied";
  setTimeout(() => Object.assign(button, { textContent: "Copy" }), 1500);
});
