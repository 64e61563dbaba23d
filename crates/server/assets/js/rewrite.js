/** Replacing a page's text. The form starts from the text as it is, and takes in what others write meanwhile. */

import { read } from "./api.js";
import { find, messageOf, on } from "./dom.js";
import { tell } from "./forms.js";

let isCatchingUp = false;

function parts() {
  const form = /** @type {HTMLFormElement} */ (find("#replace form"));
  return {
    name: /** @type {string} */ (JSON.parse(form.dataset.input ?? "").name),
    text: /** @type {HTMLTextAreaElement} */ (find("[name=text]", form)),
    version: /** @type {HTMLInputElement} */ (find("[name=version]", form)),
    notice: find("[role=status]", form),
  };
}

/**
 * @param {string} message
 * @param {number} [unread] A version that the reader must say they have read.
 */
function say(message, unread) {
  const { notice } = parts();
  notice.hidden = !message;
  find("p", notice).textContent = message;
  Object.assign(find("button", notice), { hidden: !unread, value: unread });
}

/** Tells the form's keeper, as typing would. @param {number | string} number */
function setVersion(number) {
  const { version } = parts();
  version.value = String(number);
  version.dispatchEvent(new Event("input", { bubbles: true }));
}

async function catchUp() {
  const { name, text, version } = parts();
  const began = version.value !== "0" && (await read("/v1/page.get", { name, version: Number(version.value) })).page;
  const { page } = await read("/v1/page.get", { name });
  if (text.value === text.defaultValue) {
    text.defaultValue = text.value = page.text;
    version.defaultValue = version.value = String(page.version);
    return say("");
  }
  if (!began || !page.text.startsWith(began.text))
    return say(
      "Someone replaced the page while you wrote. Read it above, since your text would wipe it.",
      page.version,
    );
  const added = page.text.slice(began.text.length);
  const gap = text.value.endsWith("\n") || added.startsWith("\n") ? "" : "\n";
  text.setRangeText(gap + added, text.value.length, text.value.length, "preserve");
  setVersion(page.version);
  say("Someone added to the page while you wrote. That is now at the end of your text.");
}

async function check() {
  if (isCatchingUp || !document.querySelector("#replace[open]")) return;
  const latest = find("#text").dataset.version;
  const { text, version } = parts();
  if (Number(version.value) < Number(latest)) {
    isCatchingUp = true;
    await catchUp().catch((error) => tell(messageOf(error), true));
    isCatchingUp = false;
  }
  // Whatever was typed before the text came would keep it out.
  if (version.value !== "0") Object.assign(text, { readOnly: false, placeholder: "" });
  if (find("#text").dataset.version !== latest) await check();
}

export function start() {
  document.addEventListener("drawn", check);
  // This event does not bubble.
  document.addEventListener("toggle", check, { capture: true });
  on("click", "#replace [role=status] button", (/** @type {HTMLButtonElement} */ button) => {
    setVersion(button.value);
    say("");
  });
}
