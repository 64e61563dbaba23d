/**
 * Puts the desk's refusals in the page's own words.
 *
 * The desk writes for programs. It puts the API's names in backticks: "`until` must be in the future".
 * The page says "“Snooze until” must be in the future."
 */

import { findAll, messageOf } from "./dom.js";

/** What the page calls the API's names, where the form has no label for them. @type {Map<string, string>} */
const TERMS = new Map(
  Object.entries({
    action: "your edit",
    at: "time",
    choices: "your pick",
    commons: "“Can read and write in the commons”",
    head: "last entry",
    id: "this",
    manage: "“Can manage”",
    public_url: "public_url",
    rule: "“Can rule”",
    summon: "“Can watch and summon”",
    words: "“Your own words”",
    zone: "your browser's time zone",
  }),
);

/** An operation, a route or a header. Advice that names one is of no use on the page. */
const FOR_PROGRAMS = /.`([a-z]+\.[a-z_]+|GET [^`]+|Authorization[^`]+)`/;
/** Someone's text in quotes, which stays as it is, or a name in backticks. */
const QUOTED = /"(?:[^"\\]|\\.)*"|`([^`]+)`( capability)?/g;

export class Refused extends Error {
  /** @param {{code: string, message: string, field?: string}} refusal */
  constructor({ code, message, field }) {
    super(reword(message, null));
    this.code = code;
    this.original = message;
    /** The field that was refused, if it was one field. */
    this.field = field;
    /** Whether a statement's time was refused. The code is then the same as for an unknown key. */
    this.blamesClock = code === "unauthenticated" && this.field === "at";
  }
}

/** Whether the desk does not know the key or the sign-in that was used. @param {unknown} error */
export function isSignedOut(error) {
  return error instanceof Refused && error.code === "unauthenticated" && !error.blamesClock;
}

/**
 * Says what went wrong, in the labels of `form`. A field can bring a whole sentence of its own in `data-if-invalid`.
 * @param {unknown} error
 * @param {Element | null} form
 */
export function explain(error, form) {
  if (!(error instanceof Refused && error.field)) return messageOf(error);
  const own = error.code === "invalid_input" && fieldNamed(error.field, form)?.dataset.ifInvalid;
  return own || reword(error.original, form);
}

/**
 * Moves the focus to the field that was refused, unless the reader has gone on to something else.
 * @param {unknown} error
 * @param {Element | null} form
 */
export function focusOnFault(error, form) {
  const isStillThere = document.activeElement?.matches("body, main, article") || form?.contains(document.activeElement);
  if (error instanceof Refused && error.field && isStillThere) fieldNamed(error.field, form)?.focus();
}

/**
 * @param {string} message
 * @param {Element | null} form
 */
function reword(message, form) {
  if (!message.includes("`")) return message;
  const clauses = message.split(/(?<=[.;]) /).filter((clause) => !FOR_PROGRAMS.test(clause));
  const text = clauses
    .join(" ")
    .replace(QUOTED, (whole, name, capability, offset) =>
      name ? termFor(name, form, offset === 0) + (capability ? " permission" : "") : whole,
    );
  return text.replace(/[.;]?$/, ".");
}

/**
 * @param {string} name
 * @param {Element | null} form
 * @param {boolean} isFirstWord
 */
function termFor(name, form, isFirstWord) {
  if (name.startsWith("forkdesk ")) return name;
  const field = fieldNamed(name, form);
  // One box of a list has a label, but the list has none.
  const isList = field?.closest("form")?.dataset.lists?.split(" ").includes(field.name);
  const label = isList ? undefined : (field?.ariaLabel ?? field?.labels?.[0]?.textContent?.trim());
  if (label) return `“${label}”`;
  const term = isList ? "your choice" : TERMS.get(name.replace(/[.[].*/, ""));
  const words = name.replaceAll("_", " ");
  if (!isFirstWord) return term ?? `“${words}”`;
  return term?.replace(/^./, (letter) => letter.toUpperCase()) ?? `The ${lastStep(words)}`;
}

/**
 * A form's names and the desk's can be nested differently, as `scope.command` and `command` are.
 * @param {string} name
 * @param {Element | null} form
 */
function fieldNamed(name, form) {
  /** @type {HTMLInputElement[]} */
  const fields = form ? findAll(":is(input, textarea, select)[name]:not([type=hidden])", form) : [];
  return fields.find((field) => lastStep(field.name) === lastStep(name));
}

/** @param {string} path Such as `guest.campaigns[2]`. */
function lastStep(path) {
  return path.replace(/.*\.|\[\d+\]/g, "");
}
