/**
 * One fork's answer, from the first pick to the desk's acknowledgement.
 *
 * What is picked and typed is a draft. Signing starts a short wait in which it can be undone; then the statement is
 * sent. Nothing is forgotten until the desk has said yes.
 */

import { remarkOf, rulingOf } from "./answer-input.js";
import { paint } from "./answer-paint.js";
import { act, deliverAcrossReloads, read, resumed, sign, Unconfirmed } from "./api.js";
import { announce, find, findAll, isInSight, isTextField, messageOf } from "./dom.js";
import { BLANK, Draft, isBlank, spelled, thisTab, whenTabCloses } from "./draft.js";
import { fillTexts, unfilledTexts } from "./files.js";
import { followRevision } from "./lines.js";
import { refresh } from "./live.js";
import { Refused } from "./refusal.js";
import { reveal, scrollToChange, steadily } from "./steady.js";
import { forgetReason, recall, remember } from "./storage.js";
import * as unsent from "./unsent.js";
import { whatHoldsUp } from "./upload.js";
import { checkedValues, fieldsOf, isLeftEmpty, markField, typedIn } from "./values.js";

const TYPING_PAUSE_MS = 900;
const UNDO_MS = 4000;
const FEW_CHARACTERS = 40;

/** @typedef {import("./draft.js").Value} Value */
/**
 * What the server says about the fork.
 * @typedef {object} Facts
 * @property {string} id
 * @property {string} shown
 * @property {string} basis `shown`, and the ruling in force if there is one.
 * @property {string | null} supersedes
 * @property {string | null} ruledBy
 * @property {boolean} open
 * @property {boolean} canSign
 * @property {number | null} lastReply
 * @property {boolean} awaitsReply Whether a human's remark is the last thing that was said.
 * @property {string} title Unlike the card's, it holds nothing of a call's input.
 * @property {boolean} isMarked Whether its call has risks.
 * @property {boolean} needsPasskey
 * @property {boolean} needsPick
 * @property {boolean} takesExtras Whether comments and files can go with the answer.
 * @property {number} wordsBytes
 * @property {string | null} recommended
 * @property {Value | null} draft
 * @property {string} draftVersion
 */

/** @param {Value} draft */
function textOf(draft) {
  const hasExtras = draft.comments.length + draft.attachments.length > 0;
  return draft.words + (draft.edit ?? "") + (hasExtras ? spelled(draft, ["comments", "attachments"]) : "");
}

export class Answer {
  /** @type {"drafting" | "signed" | "sending" | "sent"} */
  stage = "drafting";
  problem = "";
  /** Kept here because the card may be gone by the time a ruling is refused. */
  title = "";
  isRemarking = false;
  /** @type {import("./keys.js").Envelope | undefined} */
  envelope;
  sendTimer = 0;
  signedAt = 0;
  /** On an approval: the pick that waits for its second step. It is no part of the draft. @type {string | undefined} */
  armed;
  /** The words and the edit, as they were last typed on this device. */
  typedHere = "";
  /** The edit whose risks the reader has been told of. @type {string | null} */
  warnedOfEdit = null;
  /** The basis when the card first came into sight, so that a change after that is not signed unseen. @type {string | undefined} */
  readBasis;
  /** Whether the fork changed once more while the reader was being asked to read a change. */
  hasMovedAgain = false;
  /** Whether the asker has said something since the reader last saw the whole card. */
  hasNewReply = false;
  /** The `pick` that the reader last made or checked on this device. @type {string | undefined} */
  ownPick;
  /** Whether the ruling on its way was signed before this page was opened. */
  isResumed = false;
  /** Whether this page has shown the fork open. */
  wasOpen = false;
  /** The basis whose list of changes has been on the screen. */
  changesSeen = "";
  /** The files that have not reached the desk. @type {import("./upload.js").Upload[]} */
  uploads = [];
  /** Whether the reader has been in the field for words, which brings out the button that attaches a file. */
  hasBegunToWrite = false;
  /** Whether the desk is checking what is about to be signed. */
  isChecking = false;

  /** @param {HTMLFormElement} form */
  constructor(form) {
    this.form = form;
    /** @type {Facts} */
    this.facts = JSON.parse(form.dataset.facts ?? "");
    const { id } = this.facts;
    this.kept = new Draft(id, (wasMerged) => {
      if (wasMerged) this.stopFor("You changed this draft on another device too. It now has both changes.");
      this.paint();
    });
    const signer = recall(`signed ${id}`)?.tab;
    if (!signer) remember(`signed ${id}`, null);
    else
      whenTabCloses(signer, () => {
        if (this.stage !== "drafting") return;
        if (recall(`signed ${id}`)?.basis !== this.facts.basis) return remember(`signed ${id}`, null);
        this.problem = "The page closed before your ruling reached the desk. It is not sent.";
        this.paint();
      });
  }

  /** @param {HTMLFormElement} form The form after the view was redrawn. */
  attach(form) {
    const { basis, lastReply, shown } = this.facts;
    this.wasOpen ||= this.facts.open;
    const hadMoved = this.hasMoved;
    this.form = form;
    this.facts = JSON.parse(form.dataset.facts ?? "");
    this.title = this.facts.title;
    if (this.canUndo && !this.facts.canSign) this.stopFor("Not sent: the fork ended just now.");
    if (this.facts.basis !== basis) {
      const what = this.facts.shown === shown ? "was ruled on" : "changed";
      if (this.canUndo) this.stopFor(`Not sent: the fork ${what} just now.`);
      this.hasMovedAgain = hadMoved;
      this.armed = undefined;
      if (this.stage === "sent") Object.assign(this, { stage: "drafting", readBasis: this.facts.basis });
    }
    if (this.facts.lastReply !== lastReply) {
      this.hasNewReply = true;
      if (this.canUndo) this.stopFor("Not sent: the asker added a remark just now. Read it, then sign again.");
    }
    if (this.kept.isBehind(this.facts.draftVersion)) {
      if (this.canUndo) this.stopFor("Not sent: you changed this draft on another device just now.");
      this.armed = undefined;
      if (this.stage === "drafting") this.kept.take(this.facts.draft, this.facts.draftVersion);
    }
    if (!this.facts.open && this.stage === "drafting") this.kept.rescueReason(this.draftBasis);
    this.paint();
  }

  /** Carries on from an earlier page, with its pick and with a ruling that it sent and did not see answered. */
  resume() {
    if (!this.isBlank) this.ownPick = this.pick;
    const delivery = resumed.get(`ruling ${this.facts.id}`);
    if (!delivery) return;
    this.isResumed = true;
    const { basis, draft } = /** @type {{basis: string, draft: import("./draft.js").Value}} */ (delivery.input);
    this.kept.takeBack(draft);
    void this.follow(delivery.outcome, basis);
  }

  /** @param {string} problem Why the reader must look again. A ruling that can still be undone is undone. */
  stopFor(problem) {
    if (this.canUndo) unsent.add(this.facts.id, this.title);
    this.undo();
    if (this.stage === "drafting") this.problem = problem;
  }

  cameIntoSight() {
    this.readBasis ??= this.facts.basis;
    this.form.closest("article")?.setAttribute("data-read", this.draftBasis);
  }

  get draft() {
    return this.kept.value;
  }

  get isBlank() {
    return isBlank(this.draft);
  }

  /** The fork is not what it was when the reader began, who must look before signing. */
  get hasMoved() {
    // With no draft, a ruling that was made elsewhere is only news.
    return this.isBlank ? !this.draftBasis.startsWith(this.facts.shown) : this.draftBasis !== this.facts.basis;
  }

  /** @returns {HTMLInputElement[]} */
  get picks() {
    return findAll("[name=choice]", this.form);
  }

  /** @returns {HTMLTextAreaElement} */
  get wordsField() {
    return find("[name=words]", this.form);
  }

  /** @returns {HTMLTextAreaElement | null} */
  get editField() {
    return this.form.querySelector("[name=edit]");
  }

  /** @returns {HTMLInputElement | null} */
  get acceptEditsBox() {
    return this.form.querySelector("[name=accept-edits]");
  }

  /** The narrowest comes first, and each counts only with those before it. @returns {HTMLInputElement[]} */
  get guidelineTicks() {
    return findAll("[name=guideline]", this.form);
  }

  /** The picks that are still options. */
  get choices() {
    return this.picks.map((pick) => pick.value).filter((label) => this.draft.choices.includes(label));
  }

  /** All that the draft decides, apart from its words. */
  get pick() {
    return spelled(this.draft, ["choices", "edit", "accept_edits", "cites", "guideline", "values"]);
  }

  get pickNoun() {
    return fieldsOf(this.form).length > 0 ? "answer" : "pick";
  }

  get wasPickedElsewhere() {
    return !this.isBlank && this.ownPick !== undefined && this.ownPick !== this.pick;
  }

  /** By how many bytes the words are too long. They are never cut to fit. */
  get excess() {
    return Math.max(0, new Blob([this.draft.words]).size - this.facts.wordsBytes);
  }

  get draftBasis() {
    return this.isBlank ? (this.readBasis ?? this.facts.basis) : this.draft.basis;
  }

  /** @param {Partial<Value>} offered An earlier or imported answer. What you have typed stays. */
  adopt(offered) {
    if (this.stage !== "drafting") return;
    const words = this.draft.words || (offered.words ?? "");
    this.problem = "";
    this.change({ ...this.draft, cites: null, citation: null, ...offered, words, basis: this.draftBasis }, 0);
    this.button("sign").focus();
  }

  /** Whether this is an approval's form, whose pick lasts only while it is being signed. */
  get isQuick() {
    return this.form.matches(".quick");
  }

  /** All that was written, to tell whether there is any and whether it has changed. */
  get text() {
    return textOf(this.draft);
  }

  get hasExtras() {
    return this.draft.comments.length + this.files.length > 0;
  }

  get takesExtras() {
    return this.facts.takesExtras && this.facts.canSign && this.stage === "drafting";
  }

  get files() {
    return this.draft.attachments;
  }

  set files(attachments) {
    this.enclose({ attachments }, false);
  }

  /**
   * @param {Partial<Value>} extras The draft's comments or files, as they now are.
   * @param {boolean} [isTyped] If not, it may come long after the reader asked for it, and must move nothing.
   */
  enclose(extras, isTyped = true) {
    const mayWait = isTyped && this.text !== "";
    const isOwn = !this.hasTextFromElsewhere;
    this.problem = "";
    this.kept.change({ ...this.draft, ...extras, basis: this.draftBasis }, mayWait ? TYPING_PAUSE_MS : 0);
    if (isOwn) this.typedHere = this.text;
    if (isTyped) reveal(this.form);
    this.paint({ isAskedFor: isTyped });
  }

  /** Whether the answer says anything apart from its pick and its form. */
  get saysSomething() {
    return Boolean(this.draft.cites || this.draft.words.trim()) || this.hasExtras;
  }

  /** Whether signing gives the form's values. Words answer in place of one that is untouched or empty. */
  get givesValues() {
    const isUnanswered = this.draft.values === null || isLeftEmpty(this.form);
    return fieldsOf(this.form).length > 0 && !(this.saysSomething && this.choices.length === 0 && isUnanswered);
  }

  /** Makes the values that stand in the form the reader's own. */
  sendValues() {
    this.change({ ...this.draft, values: typedIn(this.form), basis: this.draftBasis }, 0);
    this.button("sign").focus();
  }

  get hasTextFromElsewhere() {
    return this.text !== "" && this.text !== this.typedHere;
  }

  /** Whether the pick replaces a ruling, or allows a marked or an edited call. @param {string} label */
  takesTwoSteps(label) {
    if (this.hasTextFromElsewhere) return true;
    return this.facts.supersedes !== null || (label === "allow" && (this.facts.isMarked || this.draft.edit !== null));
  }

  /** Allow or Deny on an approval. It signs at once, unless there is something to look at first. @param {string} label */
  async decide(label) {
    if (this.stage !== "drafting" || !this.facts.canSign) return;
    if (this.takesTwoSteps(label)) return this.arm(label);
    this.armed = label;
    await this.sign();
  }

  /** Shows the button that signs this pick, with all that it would sign. A second call hides it. @param {string} label */
  arm(label) {
    if (this.stage !== "drafting" || !this.facts.canSign) return;
    this.armed = this.armed === label ? undefined : label;
    this.problem = "";
    reveal(this.form);
    this.paint({ isAskedFor: true });
    if (this.draft.edit !== null) this.editField?.scrollIntoView({ block: "nearest" });
    if (this.armed) this.button("sign").scrollIntoView({ block: "nearest" });
    this.focusCard();
  }

  /** @param {boolean} isOpen Whether an approval shows its fields for words and edits. */
  unfold(isOpen = this.button("unfold").ariaExpanded !== "true") {
    this.form.querySelector("[data-act=unfold]")?.setAttribute("aria-expanded", String(isOpen));
    reveal(this.form);
    this.paint({ isAskedFor: true });
  }

  /** @param {Element} field The field that you changed. */
  edited(field) {
    const edit = this.editField;
    const valueField = /** @type {HTMLElement | null} */ (field.closest("[data-field]"));
    if (valueField) markField(valueField, "");
    const draft = {
      ...this.draft,
      // A pick of your own is no longer "as before".
      ...((valueField || field.matches("[name=choice]")) && { cites: null, citation: null }),
      ...(valueField && { values: typedIn(this.form) }),
      basis: this.draftBasis,
      choices: this.picks.filter((pick) => pick.checked).map((pick) => pick.value),
      words: this.wordsField.value,
      edit: edit && edit.value !== edit.defaultValue ? edit.value : null,
      accept_edits: this.acceptEditsBox?.checked ?? false,
      guideline: this.guidelineTicks.findLast((tick) => tick.checked && this.guidelineTicks[0]?.checked)?.value ?? null,
    };
    this.problem = "";
    // The desk must hear at once that an approval is being answered, or a new rule could allow it.
    const mayWait = isTextField(field) && !(this.isQuick && this.text === "");
    this.typedHere = textOf(draft);
    if (field.matches("[name=choice]")) this.hasMovedAgain = false;
    this.change(draft, mayWait ? TYPING_PAUSE_MS : 0);
  }

  /**
   * The reader's own change, for which the form may grow.
   * @param {Value} draft
   * @param {number} delay
   */
  change(draft, delay) {
    const before = this.pick;
    const isOwn = !this.wasPickedElsewhere;
    this.kept.change(draft, delay);
    // To go on typing is not to have seen another device's pick.
    if (isOwn || this.pick !== before) this.ownPick = this.pick;
    this.paint({ isAskedFor: true });
  }

  /** Takes the reader to what must be confirmed first. */
  askToRead() {
    this.armed = undefined;
    reveal(this.isQuick ? this.form : this.button("sign"));
    this.hasMovedAgain = false;
    this.button("acknowledge").focus();
  }

  get changes() {
    return this.form.closest("article")?.querySelector(".changes[open]");
  }

  /** It counts only for a change that was there to be read. Until then, the button offers to show the change. */
  async acknowledge() {
    const card = this.form.closest("article") ?? this.form;
    const commented = this.draft.comments.map(({ on }) => on);
    // A comment can follow its line only in a file that has loaded.
    if (unfilledTexts(card, commented).length > 0 && !(await fillTexts(card, commented))) {
      this.problem = "A file that you commented on has not loaded. Try again.";
      return this.paint({ isAskedFor: true });
    }
    const wasCut = reveal(this.button("acknowledge"));
    const isUnseen = this.changes && !isInSight(this.changes) && this.changesSeen !== this.facts.basis;
    if (wasCut || isUnseen || this.hasMovedAgain) {
      if (isUnseen && !wasCut) this.problem = "Read what changed, then confirm.";
      if (this.hasMovedAgain) this.problem = "It has changed again. Read that too, then confirm.";
      this.hasMovedAgain = false;
      this.paint({ isAskedFor: true });
      return scrollToChange(this.form);
    }
    this.readBasis = this.facts.basis;
    this.problem = "";
    const followed = followRevision(card, this.draft);
    this.change({ ...this.draft, ...followed, basis: this.facts.basis, choices: this.choices }, 0);
    if (this.isQuick) this.focusCard();
    else this.button("sign").focus();
  }

  discard() {
    if ((this.draft.words.length > FEW_CHARACTERS || this.hasExtras) && !confirm("Discard what you wrote?")) return;
    this.problem = "";
    this.armed = undefined;
    remember(`signed ${this.facts.id}`, null);
    unsent.remove(this.facts.id);
    for (const upload of this.uploads.splice(0)) upload.cancel();
    this.focusCard();
    this.change(BLANK, 0);
  }

  async sign() {
    if (this.stage !== "drafting" || !this.facts.canSign || this.isChecking) return;
    if (this.hasMoved) return this.askToRead();
    if (this.uploads.length > 0) return this.fail(whatHoldsUp(this.uploads));
    if (this.isQuick && !this.armed) return this.fail("Choose Allow or Deny first.");
    if (this.armed) this.takeArmedPick(this.armed);
    const hidesReply = this.hasNewReply && reveal(this.isQuick ? this.form : this.button("sign"));
    this.hasNewReply = false;
    if (hidesReply) return this.fail("The asker added a remark. Read it, then sign.");
    if (this.wasPickedElsewhere) {
      this.ownPick = this.pick;
      return this.fail(`Not signed: your ${this.pickNoun} was changed on another device. Check it, then sign.`);
    }
    const { id, needsPick, basis } = this.facts;
    if (this.excess) return this.fail("");
    if (this.choices.length === 0 && (needsPick || !(this.saysSomething || this.givesValues))) {
      if (this.picks.length === 0) return this.fail("Write an answer first.");
      return this.fail(needsPick ? "Pick an option first." : "Pick an option, or write an answer first.");
    }
    try {
      const values = this.givesValues ? await this.checkedValues() : undefined;
      if (values === null) return;
      const input = rulingOf(this, values);
      if (input.action && this.draft.edit !== null && !(await this.canEditRun(input.action.input.json))) return;
      Object.assign(this, { stage: "signed", problem: "", envelope: undefined, signedAt: performance.now() });
      remember(`signed ${id}`, { basis, tab: thisTab });
      unsent.remove(id);
      this.paint();
      this.button("undo").focus({ preventScroll: true });
      void this.kept.save();
      // Signed now rather than later, since a page that is closing cannot wait for it.
      const envelope = await sign("fork.rule", input, this.facts.needsPasskey);
      if (!this.canUndo) return;
      this.envelope = envelope;
      this.paint();
      this.sendTimer = setTimeout(() => this.kept.saving.then(() => this.send()), UNDO_MS);
    } catch (error) {
      this.fail(error instanceof SyntaxError ? `Your edit is not valid JSON: ${error.message}` : messageOf(error));
      if (this.isQuick || this.givesValues) reveal(this.form);
    }
  }

  /** Has the desk read the form. Returns `null` if anything has changed meanwhile. */
  async checkedValues() {
    const { pick, text, facts } = this;
    this.isChecking = true;
    this.paint();
    const values = await checkedValues(this.form, facts.id).finally(() => (this.isChecking = false));
    const isSame = this.pick === pick && this.text === text && this.facts.basis === facts.basis && this.facts.canSign;
    if (!isSame) this.fail("Not signed: something changed just now. Check it, then sign.");
    return isSame ? values : null;
  }

  /** @param {string} label */
  takeArmedPick(label) {
    this.armed = undefined;
    this.kept.change({ ...this.draft, choices: [label], basis: this.draftBasis }, 0);
    this.ownPick = this.pick;
  }

  /**
   * Asks the desk, and says why if it cannot run or is newly marked. The answer counts only if nothing has changed meanwhile.
   * @param {string} input
   */
  async canEditRun(input) {
    const { draft, facts } = this;
    try {
      const { risks } = await read("/ui/check-edit", { id: facts.id, input });
      if (risks.length > 0 && this.warnedOfEdit !== input) {
        this.warnedOfEdit = input;
        throw new Error(`Your edit is marked: ${risks.join("; ")}. To go ahead, allow it again.`);
      }
    } catch (error) {
      this.fail(`Not signed. ${messageOf(error)}`);
      reveal(this.form);
      return false;
    }
    return this.stage === "drafting" && this.draft === draft && this.facts.basis === facts.basis && this.facts.canSign;
  }

  get canUndo() {
    return this.stage === "signed";
  }

  undo() {
    if (!this.canUndo) return;
    const hadFocus = this.form.contains(document.activeElement);
    this.fail("");
    if (hadFocus && this.button("sign").hidden) this.focusCard();
    else if (hadFocus) this.button("sign").focus({ preventScroll: true });
    announce("Undone. Nothing was sent.");
  }

  /** @param {string} problem */
  fail(problem) {
    clearTimeout(this.sendTimer);
    remember(`signed ${this.facts.id}`, null);
    Object.assign(this, { stage: "drafting", problem, armed: undefined });
    if (this.isQuick && this.draft.choices.length > 0) this.kept.change({ ...this.draft, choices: [] }, 0);
    this.paint();
  }

  async send() {
    if (!this.envelope || this.stage !== "signed") return;
    const { id, basis } = this.facts;
    const input = { id, basis, title: this.title, draft: this.draft };
    const ruling = { op: "fork.rule", input, envelope: this.envelope, source: { name: `ruling ${id}` } };
    const outcome = deliverAcrossReloads(ruling, false);
    // From here on it may have arrived, so a later page must not call it unsent.
    remember(`signed ${id}`, null);
    if (this.form.contains(document.activeElement)) this.focusCard();
    return this.follow(outcome, basis);
  }

  /**
   * Waits for what the desk says of a ruling.
   * @param {Promise<unknown>} outcome
   * @param {string} basis On which it was signed.
   */
  async follow(outcome, basis) {
    this.stage = "sending";
    this.kept.isPaused = true;
    this.paint();
    const error = await outcome.then(
      () => null,
      (error) => error,
    );
    this.kept.isPaused = false;
    this.isResumed = false;
    if (error) return this.notSent(error);
    this.kept.clear();
    this.ownPick = undefined;
    forgetReason(this.facts.id);
    // On a fork's own page the form stays, and may have been redrawn with the new ruling already.
    const isRedrawn = this.facts.basis !== basis;
    Object.assign(this, { readBasis: this.facts.basis, stage: isRedrawn ? "drafting" : "sent" });
    this.paint();
    announce("Ruling sent.");
    document.dispatchEvent(new Event("ruled"));
    return this.showOutcome();
  }

  /** The card may grow to show what the reader has just sent. */
  async showOutcome() {
    const wasAChangeOfMind = !this.wasOpen;
    await refresh();
    const next = document.querySelector("#next article.fork");
    // The reader has gone on to the next approval, which must stay where it is.
    const hasGoneOn = next && isInSight(next) && !this.facts.open && !wasAChangeOfMind;
    if (this.form.isConnected && !hasGoneOn) reveal(this.form);
  }

  /** @param {Error} error */
  notSent(error) {
    const code = error instanceof Refused ? error.code : undefined;
    let why = code === "already_closed" ? "The fork ended before your ruling arrived." : error.message;
    if (code === "stale_fork" && !this.draft.cites) why = "The fork changed before your ruling arrived.";
    if (code) unsent.add(this.facts.id, this.title);
    this.fail(code ? `Not sent. ${why}` : why);
    void this.kept.save();
    return refresh();
  }

  /** With no words a remark only asks for more, which is said once until the asker replies. */
  get canRemark() {
    return !this.isRemarking && (this.draft.words.trim() !== "" || this.hasExtras || !this.facts.awaitsReply);
  }

  async remark() {
    if (this.stage !== "drafting" || !this.canRemark) return;
    if (this.uploads.length > 0) return this.fail(whatHoldsUp(this.uploads));
    if (this.hasMoved && this.draft.comments.length > 0) return this.askToRead();
    const sent = this.draft;
    const remark = remarkOf(this);
    this.isRemarking = true;
    this.paint();
    try {
      await this.kept.save();
      await act("fork.remark", remark, { name: `remark ${remark.id}` });
      this.problem = "";
      this.kept.dropWhatWasSent(sent);
      announce("Remark sent. The fork is still open.");
    } catch (error) {
      this.problem = error instanceof Unconfirmed ? error.message : `The remark is not sent. ${messageOf(error)}`;
    }
    this.paint();
    await this.showOutcome();
    this.isRemarking = false;
    this.paint();
  }

  focusCard() {
    this.form.closest("article")?.focus({ preventScroll: true });
  }

  /**
   * @param {string} action
   * @returns {HTMLButtonElement}
   */
  button(action) {
    return find(`[data-act=${action}]`, this.form);
  }

  paint({ isAskedFor = false } = {}) {
    if (isAskedFor) paint(this);
    else steadily(() => paint(this));
    document.dispatchEvent(new Event("answering"));
  }
}
