/**
 * Keeps what is typed into a form in this browser, until the desk has it. An answer has a draft instead.
 *
 * A form or a field that may hold a secret must say `autocomplete="off"`, and is then never kept.
 */

import { findAll, isTextField, on } from "./dom.js";
import { state } from "./live.js";
import { recall, remember, remembered } from "./storage.js";

const FORMS = "#view form:not(.answer, .filters, [autocomplete=off])";
const FIELDS = ":is(input, textarea, select)[name]:not([type=hidden], [type=password], [autocomplete=off])";
const KEPT_MS = 14 * 24 * 60 * 60 * 1000;

/** @typedef {HTMLInputElement | HTMLTextAreaElement | HTMLSelectElement} Field */
/** @typedef {{at: number, since: number, values: Record<string, string | boolean>}} Typed */

/** @type {WeakSet<HTMLFormElement>} */
const restored = new WeakSet();

/**
 * The name under which a form's text is kept, unless it must not be. In a card it has the fork's id.
 * @param {HTMLFormElement} form
 */
function nameOf(form) {
  if (!form.matches(FORMS)) return undefined;
  const page = `${location.pathname}?${new URLSearchParams(location.search).get("name") ?? ""}`;
  const owner = form.closest("article.fork")?.id.replace("fork-", "") ?? page;
  return `typed ${owner} ${form.closest("[id]")?.getAttribute("id")} ${form.dataset.op ?? ""}`;
}

/**
 * @param {HTMLFormElement} form
 * @returns {Field[]}
 */
function fieldsOf(form) {
  return findAll(FIELDS, form);
}

/**
 * @param {Field} field
 * @returns {field is HTMLInputElement}
 */
function isBox(field) {
  return field.matches("[type=checkbox], [type=radio]");
}

/** @param {Field} field */
function slotOf(field) {
  return isBox(field) ? `${field.name}=${field.value}` : field.name;
}

/** The picks go with the text, or "Deny" could come back as "Allow". @param {HTMLFormElement} form */
function keep(form) {
  const name = nameOf(form);
  if (!name) return;
  const fields = fieldsOf(form);
  const hasText = fields.some(
    (field) => isTextField(field) && "defaultValue" in field && field.value !== field.defaultValue,
  );
  const values = Object.fromEntries(fields.map((field) => [slotOf(field), isBox(field) ? field.checked : field.value]));
  // The ledger entry at which the typing began tells whether an erasure has come since.
  const since = recall(name)?.since ?? state.seq;
  remember(name, hasText ? { at: Date.now(), since, values } : null);
  // A redraw leaves these alone.
  for (const field of fields) field.toggleAttribute("data-typed", hasText);
}

/** @param {HTMLFormElement} form */
function restore(form) {
  restored.add(form);
  /** @type {Typed | null} */
  const typed = recall(nameOf(form) ?? "");
  if (!typed) return;
  for (const field of fieldsOf(form)) {
    const value = typed.values[slotOf(field)];
    if (typeof value === "string") field.value = value;
    else if (isBox(field) && value !== undefined) field.checked = value;
    field.toggleAttribute("data-typed", true);
  }
  form.closest("details")?.setAttribute("open", "");
}

/**
 * What is kept of a form just now, if anything is.
 * @param {HTMLFormElement} form
 * @returns {import("./api.js").Source | undefined}
 */
export function sourceOf(form) {
  const name = nameOf(form);
  const values = name && recall(name)?.values;
  return name && values ? { name, values } : undefined;
}

/**
 * Forgets a form's text, now that the desk has it. If more has been typed since, it all stays.
 * @param {import("./api.js").Source} sent
 */
export function forget({ name, values }) {
  const forms = allForms().filter((form) => nameOf(form) === name);
  if (JSON.stringify(recall(name)?.values) !== JSON.stringify(values)) {
    for (const form of forms) dropWhatWasSent(form, /** @type {Typed["values"]} */ (values));
    return;
  }
  for (const form of forms) {
    if (form.closest("[data-own]") || form.querySelector("[data-own]")) form.reset();
    else drop(form);
  }
  remember(name, null);
}

/**
 * In a box for one message after another, what was typed since is the start of the next.
 * @param {HTMLFormElement} form
 * @param {Typed["values"]} sent
 */
function dropWhatWasSent(form, sent) {
  for (const field of fieldsOf(form).filter((field) => field.matches("[data-conversation]"))) {
    const text = String(sent[field.name]);
    if (field.value.startsWith(text)) field.value = field.value.slice(text.length).trimStart();
    keep(form);
  }
}

/** @param {HTMLFormElement} form */
function drop(form) {
  remember(nameOf(form) ?? "", null);
  for (const field of fieldsOf(form)) field.removeAttribute("data-typed");
}

/** Empties the forms on this page that hold such a text. @param {(text: string) => boolean} isDoomed */
export function resetForms(isDoomed) {
  for (const form of allForms()) {
    const fields = fieldsOf(form);
    if (!fields.some((field) => field.matches("[data-typed]") && isDoomed(field.value))) continue;
    form.reset();
    for (const field of fields) field.removeAttribute("data-typed");
  }
}

/** @returns {HTMLFormElement[]} */
function allForms() {
  return findAll(FORMS);
}

export function start() {
  for (const rest of remembered("typed "))
    if (Date.now() - recall(`typed ${rest}`).at > KEPT_MS) remember(`typed ${rest}`, null);
  on("input", FORMS, keep);
  on("reset", FORMS, drop);
  document.addEventListener("drawn", () => {
    for (const form of allForms()) if (!restored.has(form)) restore(form);
  });
}
