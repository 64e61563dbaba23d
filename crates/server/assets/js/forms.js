/**
 * Signs and sends any form with `data-op`.
 *
 * The input is `data-input`, and then the form's fields. A dot in a name nests it, `data-lists` names the fields that
 * are lists, and `data-as` turns a field into a flag, a number, a time or JSON, which joins any object of that name.
 */

import { act, resume } from "./api.js";
import { announce, find, messageOf, on } from "./dom.js";
import { refresh } from "./live.js";
import { explain, focusOnFault, Refused } from "./refusal.js";
import { showSecret } from "./secret.js";
import { outwaitRestart, setUp, skip } from "./setup.js";
import { reveal } from "./steady.js";
import * as typed from "./typed.js";
import * as unsent from "./unsent.js";

/** After this long the reader has moved on, and no longer expects the page to change. */
const ATTENTION_MS = 3000;

const RUNS_ANYTHING = /^(python[\d.]*|node|ruby|perl|php|sh|bash|zsh|npx|uvx|ssh)$/;

/** @type {Record<string, (value: string) => any>} */
const CONVERSIONS = {
  flag: Boolean,
  number: Number,
  json: JSON.parse,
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
    const given = inner ? { [inner]: convert(String(value)) } : convert(String(value));
    input[outer] = given?.constructor === Object ? { ...input[outer], ...given } : given;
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
  const card = control.closest("article.fork");
  const source = control instanceof HTMLFormElement ? typed.sourceOf(control) : undefined;
  const beganAt = performance.now();
  control.ariaBusy = "true";
  tell("", false);
  try {
    await work();
    if (source) typed.forget(source);
  } catch (error) {
    // A button that is in no form may still have a field beside it.
    const fields = control.closest("form, .actions");
    tell(explain(error, fields), true);
    focusOnFault(error, fields);
  }
  control.ariaBusy = null;
  // An act in a card or a dialog may take a card away, and the next must not slide under the finger.
  const mayMove = !card && !control.closest("dialog") && performance.now() - beganAt < ATTENTION_MS;
  await refresh({ isAskedFor: mayMove });
  if (card?.isConnected) reveal(control.isConnected ? control : card);
}

/**
 * @param {HTMLFormElement} form
 * @param {HTMLElement | null} submitter
 */
async function submit(form, submitter) {
  const op = form.dataset.op ?? "";
  const input = inputOf(form, submitter);
  const source = typed.sourceOf(form);
  const reply = await act(op, input, source);
  if (!source && form.closest("[data-own]")) form.reset();
  form.closest("details")?.removeAttribute("open");
  if (form.dataset.done) tell(form.dataset.done, false);
  else announce("Signed.");
  showWhatIsSaidOnce(op, input, reply);
}

/**
 * @param {string} op
 * @param {any} input
 * @param {any} reply
 */
function showWhatIsSaidOnce(op, input, reply) {
  // A resident's seat comes with no token.
  const givesToken = ["agent.add", "agent.rotate", "agent.revive"].includes(op) && input.tenure !== "role";
  if (reply.resent && givesToken && !reply.token)
    tell(`That is recorded, but the reply with the token was lost. Choose New token for ${input.name}.`, true);
  const givesSecret = op === "notice.add" && input.service === "webhook" && !input.secret;
  if (reply.resent && givesSecret && !reply.secret)
    tell("The webhook is added, but the reply with its secret was lost. Remove it, and add it again.", true);
  const once = "It is shown only this once.";
  if (reply.token)
    void showSecret(`A token for ${reply.agent.name}`, `${once} Give it to the agent as FORKDESK_TOKEN.`, reply.token);
  if (reply.secret)
    void showSecret("The webhook's secret", `${once} The receiver checks signatures with it.`, reply.secret);
}

/** A rule that allows a tool with any input takes a second look. @param {Record<string, unknown> | undefined} scope */
function warningFor(scope) {
  const isNarrowed = ["command", "directory", "domain", "fields"].some((field) => scope?.[field]);
  if (scope?.effect !== "allow" || !scope.tool) return undefined;
  if (!scope.whole && RUNS_ANYTHING.test(String(scope.command)))
    return `This lets ${scope.command} run any program at all. Sign it anyway?`;
  if (isNarrowed) return undefined;
  return `This lets ${scope.agent ?? "any agent"} use ${scope.tool} with any input at all, unless the desk marks the call as dangerous. The marks cannot catch everything. Sign it anyway?`;
}

/** @param {ReturnType<typeof resume>[number]} resumed */
async function finish({ op, input, source, outcome }) {
  try {
    const reply = await outcome;
    typed.forget(source);
    tell("The desk has confirmed what you signed before this page was opened.", false);
    showWhatIsSaidOnce(op, input, reply);
  } catch (error) {
    const { id, title } = /** @type {{id: string, title?: string}} */ (input);
    if (op === "fork.rule" && title && error instanceof Refused) return unsent.add(id, title);
    tell(`About what you signed before this page was opened: ${messageOf(error)}`, true);
  }
}

export function start() {
  typed.start();
  for (const resumed of resume()) void finish(resumed);
  document.addEventListener("doubt", (event) => {
    const why = /** @type {CustomEvent<string>} */ (event).detail;
    const unconfirmed = "What you signed is not confirmed yet. This page keeps trying, and records nothing twice.";
    tell(why && `${unconfirmed} ${why}`, true);
  });
  on("submit", "form[data-op]", (/** @type {HTMLFormElement} */ form, event) => {
    event.preventDefault();
    const { submitter } = /** @type {SubmitEvent} */ (event);
    const question = form.dataset.confirm ?? warningFor(inputOf(form, submitter).scope);
    if (!question || confirm(question)) void attempt(form, () => submit(form, submitter));
  });
  on("submit", "#setup", (/** @type {HTMLFormElement} */ form, event) => {
    event.preventDefault();
    const isSkipped = /** @type {SubmitEvent} */ (event).submitter?.matches("[name=skip]");
    void attempt(form, async () => {
      const next = await (isSkipped ? skip : setUp)(form);
      if (!isSkipped) await outwaitRestart(form);
      location.assign(next);
    });
  });
  const setupProblem = sessionStorage.getItem("setup problem");
  sessionStorage.removeItem("setup problem");
  if (setupProblem) tell(`The desk is yours, but the rest did not go through. ${setupProblem}`, true);
  on("click", "#toast", () => tell("", false));
}
