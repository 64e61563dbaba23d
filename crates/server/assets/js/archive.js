/** Archiving a landing. You confirm it against the mission as it is when you click, and not as it was drawn. */

import { rulingOf } from "./answer-input.js";
import { answerIn } from "./answers.js";
import { act, read } from "./api.js";
import { find, on } from "./dom.js";
import { attempt, tell } from "./forms.js";
import { Refused } from "./refusal.js";
import { paintTimes } from "./time.js";
import { whatHoldsUp } from "./upload.js";

/** @typedef {{id: string, shown: string, mission: string, letter: string}} Facts */

const dialog = /** @type {HTMLDialogElement} */ (find("#archive"));
/** The landing, and what was written on its card when the dialog opened. @type {{facts: Facts, said: object} | undefined} */
let asked;

/** @param {string} id */
function answerOf(id) {
  return answerIn(document.getElementById(`fork-${id}`));
}

/** @param {string} how */
function moved(how) {
  return new Error(`The state moved, so nothing was archived. ${how}`);
}

/** @param {Facts} facts */
async function ask(facts) {
  const { mission } = await read("/v1/mission.get", { mission: facts.mission });
  const head = mission.letters.at(-1);
  if (head.id !== facts.letter)
    throw moved(head.human ? `The mission is now ${head.phase}.` : "The agent has posted fresh evidence.");
  const comparison = `Tested against version ${head.boundary_version} of the block, which is now at version ${mission.boundary.version}.`;
  find("#archive-title").textContent = mission.stale ? "Archive this mission?" : "Archive anyway?";
  const otherReason = head.boundary_version === mission.boundary.version ? (mission.why_stale ?? "") : "";
  find("#archive-comparison").textContent =
    `${comparison} ${otherReason} This receipt ${mission.stale ? "cannot" : "could still"} land.`;
  find("#archive-synced").setAttribute("datetime", new Date(mission.boundary.synced_at * 1000).toISOString());
  paintTimes();
  const answer = answerOf(facts.id);
  if (answer?.uploads.length) throw new Error(whatHoldsUp(answer.uploads));
  if (answer?.hasMoved && answer.draft.comments.length > 0) return answer.askToRead();
  const { words = null, comments = [], attachments = [] } = answer ? rulingOf(answer) : {};
  const extras = comments.length + attachments.length > 0 ? "Your comments and files go with it." : "";
  find("#archive-words").textContent = `${words ? `With your words: “${words}”` : ""} ${extras}`.trim();
  asked = { facts, said: { words, comments, attachments } };
  dialog.showModal();
}

/** @param {NonNullable<typeof asked>} confirmed */
async function archive({ facts: { id, shown }, said }) {
  dialog.close();
  const draft = answerOf(id)?.kept;
  try {
    await draft?.save();
    await act("fork.rule", { id, shown, choices: ["archive"], ...said });
    draft?.clear();
  } catch (error) {
    const hasMoved = error instanceof Refused && ["already_closed", "stale_fork"].includes(error.code);
    throw hasMoved ? moved(error.message) : error;
  }
  tell("Archived.", false);
}

export function start() {
  on("click", "[data-archive]", (button) => attempt(button, () => ask(JSON.parse(button.dataset.archive ?? ""))));
  on("click", "#sign-archive", (button) => attempt(button, async () => asked && archive(asked)));
}
