/** The inputs of a question's form. A draft holds each as text, which the desk reads and checks before it is signed. */

import { read } from "./api.js";
import { find, findAll, setText } from "./dom.js";
import { Verbatim } from "./keys.js";

/** @typedef {Record<string, string>} Typed */

/** @param {HTMLFormElement} form */
export function fieldsOf(form) {
  return findAll("[data-field]", form);
}

/** @param {HTMLElement} field @returns {HTMLInputElement[]} */
function inputsOf(field) {
  return findAll("input, textarea, select", field);
}

/** @param {HTMLElement} field */
function typedInto(field) {
  const inputs = inputsOf(field);
  if (inputs[0]?.matches("[data-flag]")) return String(inputs[0].checked);
  const given = inputs.filter((input) => input.type !== "checkbox" || input.checked);
  return given.map((input) => input.value).join("\n");
}

/** @param {HTMLFormElement} form @returns {Typed} */
export function typedIn(form) {
  return Object.fromEntries(fieldsOf(form).map((field) => [field.dataset.field, typedInto(field)]));
}

/** Whether the form has a field to fill in, and nothing is in any. @param {HTMLFormElement} form */
export function isLeftEmpty(form) {
  const isEmpty = (/** @type {HTMLElement} */ field) =>
    inputsOf(field).every((input) =>
      input.type === "checkbox" ? !input.checked : !input.value && !input.validity.badInput,
    );
  return fieldsOf(form).every(isEmpty) && fieldsOf(form).some((field) => !field.querySelector("[data-flag]"));
}

/**
 * A default or an earlier time has a zone, which its input cannot take.
 * @param {HTMLInputElement} input
 * @param {string} text
 */
function forInput(input, text) {
  const time = input.type === "datetime-local" && /(Z|[+-]\d\d:\d\d)$/i.test(text) ? new Date(text) : null;
  if (!time || Number.isNaN(time.getTime())) return text;
  const local = new Date(time.getTime() - time.getTimezoneOffset() * 60_000);
  return local.toISOString().slice(0, 19).replace(/:00$/, "");
}

/**
 * @param {HTMLFormElement} form
 * @param {Typed | null} typed
 * @param {boolean} isLocked
 */
export function paintValues(form, typed, isLocked) {
  for (const field of fieldsOf(form)) {
    const name = field.dataset.field ?? "";
    const text = (typed && Object.hasOwn(typed, name) ? typed[name] : field.dataset.default) ?? "";
    for (const input of inputsOf(field)) {
      input.disabled = isLocked;
      if (input.matches("[data-flag]")) input.checked = text === "true";
      else if (input.type === "checkbox") input.checked = text.split("\n").includes(input.value);
      // Setting even an equal value would move the caret.
      else if (input.value !== forInput(input, text)) input.value = forInput(input, text);
    }
  }
}

/**
 * @param {HTMLElement} field
 * @param {string} problem
 */
export function markField(field, problem) {
  setText(find(".problem", field), problem);
  for (const input of inputsOf(field)) input.ariaInvalid = problem ? "true" : null;
}

/**
 * The values to sign. If a field is wrong, it says so there and throws.
 * @param {HTMLFormElement} form
 * @param {string} id The fork's.
 */
export async function checkedValues(form, id) {
  const forTheDesk = (/** @type {HTMLElement} */ field) => {
    const [input] = inputsOf(field);
    // A browser gives no text for what is not a number or a date, and the desk must not take that for a blank.
    if (input?.validity.badInput) return "?";
    return input?.type === "datetime-local" && input.value ? new Date(input.value).toISOString() : typedInto(field);
  };
  const typed = Object.fromEntries(fieldsOf(form).map((field) => [field.dataset.field, forTheDesk(field)]));
  const reply = await read("/ui/read-values", { id, typed });
  const problems = new Map(Object.entries(reply.problems));
  for (const field of fieldsOf(form)) markField(field, problems.get(field.dataset.field ?? "") ?? "");
  if (problems.size === 0) return new Verbatim(reply.values);
  find("[aria-invalid]", form).focus();
  throw new Error("Not signed. Check what is marked in the form.");
}
