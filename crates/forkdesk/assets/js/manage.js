/** Signs and sends any form with `data-op`, and shows the secrets that come back. */

import { act } from "./api.js";
import { announce, find, messageOf, on } from "./dom.js";
import { makeInvite } from "./keys.js";
import { refresh } from "./live.js";

/**
 * @param {string} title
 * @param {string} about
 * @param {string} secret
 */
function showSecret(title, about, secret) {
  find("#secret-title").textContent = title;
  find("#secret-about").textContent = about;
  find("#secret-text").textContent = secret;
  /** @type {HTMLDialogElement} */ (find("#secret")).showModal();
}

/**
 * Runs `work`, and says beside `control` if it fails.
 * @param {HTMLElement} control
 * @param {() => Promise<void>} work
 */
async function attempt(control, work) {
  if (control.ariaBusy) return;
  control.ariaBusy = "true";
  control.querySelector(".problem")?.remove();
  try {
    await work();
  } catch (error) {
    control.append(
      Object.assign(document.createElement("p"), {
        className: "problem",
        role: "alert",
        textContent: messageOf(error),
      }),
    );
    return;
  } finally {
    control.ariaBusy = null;
  }
  await refresh();
}

/**
 * A form's fields as an operation's input. `data-lists` names the fields that are lists.
 * @param {HTMLFormElement} form
 */
function inputOf(form) {
  const fields = new FormData(form);
  /** @type {Record<string, unknown>} */
  const input = Object.fromEntries([...fields].filter(([, value]) => value !== ""));
  for (const name of form.dataset.lists?.split(" ") ?? []) input[name] = fields.getAll(name);
  return input;
}

/** @param {HTMLFormElement} form */
async function submit(form) {
  const reply = await act(form.dataset.op ?? "", inputOf(form));
  if (form.hasAttribute("data-own")) form.reset();
  announce("Signed.");
  if (reply.token) {
    showSecret(
      `A token for ${reply.agent.name}`,
      "It is shown only this once. Give it to the agent as FORKDESK_TOKEN.",
      reply.token,
    );
  }
}

async function addDevice() {
  const invite = await makeInvite();
  await act("key.invite", { public_key: invite.spki });
  const about =
    "Open this link in the other browser within 15 minutes. It works once, and whoever opens it can rule as you, so show it to no agent.";
  showSecret("Add a device", about, `${location.origin}/join#device.${invite.secret}`);
}

export function start() {
  on("submit", "form[data-op]", (/** @type {HTMLFormElement} */ form, event) => {
    event.preventDefault();
    if (!form.dataset.confirm || confirm(form.dataset.confirm)) void attempt(form, () => submit(form));
  });
  on("click", "#add-device", (button) => attempt(button.parentElement ?? button, addDevice));
  on("click", "[data-close]", (button) => button.closest("dialog")?.close());
  on("click", "[data-copy]", async (button) => {
    await navigator.clipboard.writeText(button.previousElementSibling?.textContent ?? "");
    button.textContent = "Copied";
    setTimeout(() => Object.assign(button, { textContent: "Copy" }), 1500);
  });
  find("#secret").addEventListener("close", () => find("#secret-text").replaceChildren());
}
