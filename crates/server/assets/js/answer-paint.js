/** Makes a fork's form show the state of its answer. */

import { find, findAll, setText } from "./dom.js";
import { commentRow, fileRow, paintList, uploadRow } from "./enclosed.js";
import { paintComments } from "./lines.js";
import { fieldsOf, isLeftEmpty, paintValues } from "./values.js";

/** @typedef {import("./answer.js").Answer} Answer */

/** @param {Answer} answer */
export function paint(answer) {
  const { form, draft, facts, stage } = answer;
  const isLocked = stage !== "drafting";
  for (const pick of answer.picks) {
    pick.checked = draft.choices.includes(pick.value);
    pick.disabled = isLocked || !facts.canSign;
  }
  fill(answer.wordsField, draft.words, isLocked);
  const { editField } = answer;
  if (editField) {
    fill(editField, draft.edit ?? editField.defaultValue, isLocked);
    if (draft.edit !== null) editField.closest("details")?.setAttribute("open", "");
  }
  const { acceptEditsBox } = answer;
  if (acceptEditsBox) Object.assign(acceptEditsBox, { checked: draft.accept_edits, disabled: isLocked });
  for (const tick of answer.guidelineTicks) {
    tick.checked = draft.guideline === tick.value || draft.guideline === "everywhere";
    tick.disabled = isLocked || !facts.canSign;
  }
  form.closest("article")?.classList.toggle("edited", draft.edit !== null);
  paintValues(form, draft.values, isLocked || !facts.canSign);
  // What stands in the fields is the asker's, until the reader touches it or says to send it.
  const leavesOutValues = fieldsOf(form).length > 0 && !answer.givesValues && !isLeftEmpty(form);
  form.querySelector("[data-act=sendValues]")?.toggleAttribute("hidden", !leavesOutValues || isLocked);
  paintExtras(answer);
  const citing = find(".citing", form);
  setText(citing, draft.citation ?? "");
  citing.hidden = !draft.citation;
  form.dataset.stage = stage;
  if (answer.isQuick && stage === "sending")
    Object.assign(form.dataset, { sent: answer.choices[0], title: facts.title });
  paintMoved(answer);
  paintButtons(answer);
  if (answer.isQuick) paintQuickButtons(answer);

  const status = find(".status", form);
  setText(status, statusOf(answer));
  status.classList.toggle("problem", Boolean(answer.problem) || answer.kept.saveFailed || answer.excess > 0);
}

/**
 * @param {HTMLTextAreaElement} field
 * @param {string} text
 * @param {boolean} isLocked
 */
function fill(field, text, isLocked) {
  field.readOnly = isLocked;
  // Setting even an equal value would move the caret.
  if (field.value === text) return;
  const { selectionStart, selectionEnd, value } = field;
  field.value = text;
  // Another device's text comes after what is being typed here.
  if (text.startsWith(`${value}\n\n`)) field.setSelectionRange(selectionStart, selectionEnd);
}

/** @param {Answer} answer */
function paintMoved({ form, facts, draftBasis, readBasis, isBlank, hasMoved, stage }) {
  if (readBasis || !isBlank) form.closest("article")?.setAttribute("data-read", draftBasis);
  const notice = find(".moved", form);
  const isShown = hasMoved && facts.canSign && stage === "drafting";
  if (isShown) form.closest("article")?.querySelector(".changes")?.setAttribute("open", "");
  notice.hidden = !isShown;
  const text = draftBasis.startsWith(facts.shown)
    ? `${facts.ruledBy} ruled on this after you began. Signing now would supersede that ruling.`
    : "The asker changed this fork after you began. What changed is under its title.";
  setText(find("p", notice), text);
}

/** @param {Answer} answer */
function paintExtras({ form, facts, draft, stage, uploads, takesExtras, hasBegunToWrite, isBlank, isQuick, wasOpen }) {
  const { comments, attachments } = draft;
  const isLocked = stage !== "drafting";
  paintList(find(".enclosed", form), [comments, attachments, uploads, isLocked], () => [
    ...comments.map(commentRow),
    ...attachments.map((file) => fileRow(file, isLocked)),
    ...uploads.map(uploadRow),
  ]);
  const card = form.closest("article");
  if (card) paintComments(card, comments);
  // On a fork that was over when the reader came, a tap is for reading.
  card?.classList.toggle("takes-comments", takesExtras && (facts.open || wasOpen || !isBlank));
  const attach = /** @type {HTMLElement | null} */ (form.querySelector("[data-attach]"));
  if (attach) attach.hidden = !takesExtras || !(isQuick || hasBegunToWrite || draft.words || attachments.length > 0);
}

/** @param {Answer} answer */
function paintButtons(answer) {
  const { facts, draft, stage, choices } = answer;
  const isDrafting = stage === "drafting";
  const hasWords = draft.words.trim() !== "";

  const sign = answer.button("sign");
  let what = choices.length === 1 ? `: ${choices[0]}` : "";
  if (choices.length > 1) what = ` ${choices.length} picks`;
  if (choices.length === 0 && hasWords && !facts.needsPick) what = " my words";
  if (choices.length === 0 && !facts.needsPick && answer.hasExtras && !hasWords) what = " my answer";
  if (choices.length === 0 && fieldsOf(answer.form).length > 0) {
    if (!answer.givesValues) what += ", without the form";
    else if (!isLeftEmpty(answer.form)) what = hasWords ? " the form and my words" : " the form";
  }
  if (what && draft.comments.length > 0) what += `, with ${counted(draft.comments.length, "comment")}`;
  if (draft.cites) what = choices.length ? `${what}, as before` : " as before";
  if (what && draft.guideline && answer.guidelineTicks.length > 0) what += ", as a guideline";
  setText(
    sign,
    `${facts.supersedes ? "Supersede and sign" : "Sign"}${what}${draft.edit !== null && choices[0] === "allow" ? ", as edited" : ""}${facts.needsPasskey ? ", with my passkey" : ""}`,
  );
  // A button whose fork ends keeps its room, or Discard would slide under the finger that was going for it.
  sign.hidden = !isDrafting || !(facts.canSign || answer.wasOpen);
  sign.style.visibility = facts.canSign ? "" : "hidden";
  sign.classList.toggle("ready", what !== "" && !answer.hasMoved);

  answer.button("undo").hidden = stage !== "signed";
  answer.button("discard").hidden = !isDrafting || answer.isBlank;
  const remark = /** @type {HTMLButtonElement | null} */ (answer.form.querySelector("[data-act=remark]"));
  if (remark) {
    remark.hidden = sign.hidden || !answer.wasOpen;
    remark.style.visibility = facts.open && facts.canSign ? "" : "hidden";
    remark.ariaDisabled = answer.canRemark ? null : "true";
    setText(remark, hasWords || answer.hasExtras ? "Send as a remark" : "Tell me more");
  }
}

/** @param {Answer} answer */
function paintQuickButtons(answer) {
  const { form, facts, draft, stage, armed } = answer;
  const isDrafting = stage === "drafting";
  for (const button of /** @type {HTMLButtonElement[]} */ (findAll("[data-act=decide]", form))) {
    const takesTwoSteps = answer.takesTwoSteps(button.value);
    // The label keeps its width, so that the button beside it never moves.
    setText(button, `${button.value === "allow" ? "Allow" : "Deny"}${takesTwoSteps ? "…" : ""}`);
    button.hidden = !isDrafting || !(facts.canSign || answer.wasOpen);
    button.style.visibility = facts.canSign ? "" : "hidden";
    button.ariaPressed = takesTwoSteps || armed === button.value ? String(armed === button.value) : null;
  }
  const sign = answer.button("sign");
  const isEdit = armed === "allow" && draft.edit !== null;
  let label = `${facts.supersedes ? "Supersede and sign" : "Sign"}: ${armed}${isEdit ? ", as edited" : ""}`;
  if (armed === "allow" && facts.isMarked && !isEdit) label = "Allow it despite the risk";
  setText(sign, `${label}${facts.needsPasskey ? ", with my passkey" : ""}`);
  sign.hidden ||= !armed;
  sign.classList.add("ready");
  // A pick alone is on its way from another device, unless the fork has ended and left it behind.
  answer.button("discard").hidden ||= answer.text === "" && facts.open;
  // What would be signed must stay in sight.
  const unfold = answer.button("unfold");
  if (answer.text !== "" || answer.uploads.length > 0) unfold.ariaExpanded = "true";
  unfold.hidden = !isDrafting;
}

/** @param {Answer} answer */
function statusOf(answer) {
  const { stage, problem, isBlank, kept, facts, envelope, excess, isResumed, wasPickedElsewhere } = answer;
  if (stage === "signed" && facts.needsPasskey && !envelope) return "Waiting for your passkey…";
  const [label] = answer.choices;
  const what = answer.isQuick
    ? `: ${label}${label === "allow" && answer.draft.edit !== null ? ", as edited" : ""}`
    : "";
  if (stage === "signed") return `Signed${what}. Sending in a moment…`;
  if (stage === "sending") return isResumed ? "Your ruling is not confirmed yet. Sending it again…" : "Sending…";
  if (stage === "sent") return "Sent.";
  if (excess) return `Your words are ${excess} over the limit of ${facts.wordsBytes} bytes. Shorten them to sign.`;
  if (answer.isChecking) return "Checking…";
  if (problem) return problem;
  if (isBlank) return "";
  if (kept.predatesErasure)
    return "Draft kept in this browser only: the desk has erased text since you began it. If it holds the secret, discard it.";
  if (!facts.canSign) return "This fork ended before you signed. Your draft is not sent.";
  if (answer.isQuick && answer.choices.length > 0) return "Being answered in another tab or device.";
  if (answer.isQuick && answer.hasTextFromElsewhere && !answer.armed) return "It has a draft. Read it before you sign.";
  if (wasPickedElsewhere) return `Your ${answer.pickNoun} was changed on another device.`;
  if (kept.saveFailed) return "Draft kept in this browser only, and not sent. The desk could not save it.";
  return kept.isUnsaved ? "Draft, not sent." : "Draft saved, not sent.";
}

/**
 * @param {number} count
 * @param {string} noun
 */
function counted(count, noun) {
  return `${count} ${noun}${count === 1 ? "" : "s"}`;
}
