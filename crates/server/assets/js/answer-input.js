/** What an answer's signed statement says. */

import { Verbatim } from "./keys.js";

/** @typedef {import("./answer.js").Answer} Answer */

/**
 * @param {Answer} answer
 * @param {Verbatim} [values] The form's, as the desk has read them.
 */
export function rulingOf(answer, values) {
  const { facts, draft, choices, guidelineTicks } = answer;
  return {
    id: facts.id,
    shown: facts.shown,
    supersedes: facts.supersedes,
    choices,
    words: draft.words || null,
    values,
    ...extrasOf(answer),
    action: editedAction(answer),
    cites: draft.cites,
    citation: draft.citation,
    guideline: guidelineTicks.length > 0 ? draft.guideline : null,
  };
}

/** @param {Answer} answer */
export function remarkOf(answer) {
  const { facts, draft, hasExtras } = answer;
  const unwritten = hasExtras ? "" : "Tell me more.";
  return { id: facts.id, shown: facts.shown, words: draft.words.trim() ? draft.words : unwritten, ...extrasOf(answer) };
}

/** @param {Answer} answer */
function extrasOf({ draft }) {
  return {
    comments: draft.comments.map(({ on, line, words, quote }) => ({ on, line, words, quote })),
    attachments: draft.attachments.map(({ name, media_type, hash }) => ({ name, media_type, hash })),
  };
}

/**
 * The edited call, if you edited it and allow it. Throws if the edit is not JSON.
 * @param {Answer} answer
 */
function editedAction({ editField, draft, choices }) {
  /** @type {{tool: string, field: string | null, text: string, rest: string} | null} */
  const editor = JSON.parse(editField?.closest("details")?.dataset.editor ?? "null");
  const { edit, accept_edits } = draft;
  if (!editor || (edit === null && !accept_edits) || choices[0] !== "allow") return undefined;
  if (!editor.field) return { tool: editor.tool, input: new Verbatim(edit ?? "") };
  const fields = [
    `"${editor.field}":${JSON.stringify(edit ?? editor.text)}`,
    editor.rest.slice(1, -1),
    accept_edits ? '"mode":"acceptEdits"' : "",
  ];
  return { tool: editor.tool, input: new Verbatim(`{${fields.filter(Boolean).join(",")}}`) };
}
