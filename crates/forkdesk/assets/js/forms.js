/**
 * Signs and sends any form with `data-op`.
 *
 * The input is `data-input`, and then the form's fields. A dot in a name nests it, `data-lists` names the fields that
 * are lists, and `data-as` turns a field into a flag, a number or a time.
 */

import { act } from "./api.js";
import { announce, find, messageOf, on } from "./dom.js";
import { refresh } from "./live.js";
import { showSecret } from "./secret.js";

/** @type {Record<string, (value: string) => number | boolean>} */
const CONVERSIONS = {
  flag: Boolean,
  number: Number,
  "from-now": (seconds) => Math.floor(Date.now() / 1000) + Number(seconds),
  // A date alone would be read as midnight in UTC.
  time: (local) => Math.floor(new Date(local.includes("T") ? local : `${local}T00:00`).getTime() / 1000),
};

/**
 * @param {HTMLFormElement} form
 * @param {HTMLElement | null} [submitter]
 */
export function inputOf(form, submitter) {
  const fields = new FormData(form, submitter);
  const input = JSON.parse(form.dataset.input ?? "{}");
  for (const [name, value] of fields) {
    if (value === "") continue;
    const convert = CONVERSIONS[find(`[name="${name}"]`, form).dataset.as ?? ""] ?? String;
    const [outer = "", inner] = name.split(".");
    input[outer] = inner ? { ...input[outer], [inner]: convert(String(value)) } : convert(String(value));
  }
  for (const name of form.dataset.lists?.split(" ") ?? []) input[name] = fields.getAll(name);
  return input;
}

/**
 * Says something at the foot of the screen, where a redraw cannot remove it.
 * @param {string} text
 * @param {boolean} isProblem
 */
export function tell(text, isProblem) {
  const toast = find("#toast");
  toast.textContent = text;
  toast.classList.toggle("problem", isProblem);
  if (!isProblem) setTimeout(() => toast.textContent === text && toast.replaceChildren(), 4000);
}

/**
 * Runs `work` unless `control` is at it already, and says so if it fails.
 * @param {HTMLElement} control
 * @param {() => Promise<unknown>} work
 */
export async function attempt(control, work) {
  if (control.ariaBusy) return;
  control.ariaBusy = "true";
  tell("", false);
  await work().catch((error) => tell(messageOf(error), true));
  control.ariaBusy = null;
  await refresh();
}

/**
 * @param {HTMLFormElement} form
 * @param {HTMLElement | null} submitter
 */
async function submit(form, submitter) {
  const reply = await act(form.dataset.op ?? "", inputOf(form, submitter));
  if (form.closest("[data-own]")) form.reset();
  form.closest("details")?.removeAttribute("open");
  if (form.dataset.done) tell(form.dataset.done, false);
  else announce("Signed.");
  if (reply.token)
    void showSecret(
      `A token for ${reply.agent.name}`,
      "It is shown only this once. Give it to the agent as FORKDESK_TOKEN.",
      reply.token,
    );
  if (reply.secret)
    void showSecret(
      "The webhook's secret",
      "It is shown only this once. The receiver checks signatures with it.",
      reply.secret,
    );
}

export function start() {
  on("submit", "form[data-op]", (/** @type {HTMLFormElement} */ form, event) => {
    event.preventDefault();
    const { submitter } = /** @type {SubmitEvent} */ (event);
    if (!form.dataset.confirm || confirm(form.dataset.confirm)) void attempt(form, () => submit(form, submitter));
  });
  on("click", "#toast", () => tell("", false));
}
