/**
 * One fork's answer, from the first pick to the desk's acknowledgement.
 *
 * What she picks and types is a draft: kept in this browser at once, and at the desk soon after. Signing starts a short
 * wait in which she can undo; then the statement is sent. Nothing is forgotten until the desk has said yes.
 */

import { paint } from "./answer-paint.js";
import { act, post, Refused, read, sign } from "./api.js";
import { announce, find, findAll, isTextField, messageOf } from "./dom.js";
import { tell } from "./forms.js";
import { Verbatim } from "./keys.js";
import { refresh, state } from "./live.js";
import { recall, remember } from "./storage.js";

const TYPING_PAUSE_MS = 900;
const UNDO_MS = 4000;
const RETRY_MS = 2000;
const ATTEMPTS = 5;
const FEW_CHARACTERS = 40;

/** @typedef {{basis: string, choices: string[], words: string, edit: string | null, accept_edits: boolean, cites: string | null, citation: string | null}} Draft */
/**
 * What the server says about the fork.
 * @typedef {object} Facts
 * @property {string} id
 * @property {string} shown
 * @property {string} basis `shown`, and the ruling in force if there is one.
 * @property {string | null} supersedes
 * @property {boolean} open
 * @property {boolean} canSign
 * @property {number | null} lastReply
 * @property {boolean} needsPasskey
 * @property {boolean} needsPick
 * @property {number} wordsBytes
 * @property {string | null} recommended
 * @property {Draft | null} draft
 * @property {{tool: string, field: string | null, text: string, rest: string} | null} editor
 */

/** @type {Draft} */
const BLANK = { basis: "", choices: [], words: "", edit: null, accept_edits: false, cites: null, citation: null };

export class Answer {
  draft = BLANK;
  /** Whether the desk lacks the latest draft. */
  isUnsaved = false;
  /** @type {"drafting" | "signed" | "sending" | "sent"} */
  stage = "drafting";
  problem = "";
  saveFailed = false;
  isRemarking = false;
  /** @type {import("./keys.js").Envelope | undefined} */
  envelope;
  /** A view that was asked for before this holds an older draft than ours. */
  savedAt = 0;
  saveTimer = 0;
  sendTimer = 0;
  /** Saves go out one at a time, so an old one cannot overtake a new one. @type {Promise<unknown>} */
  saving = Promise.resolve();
  /** The desk's copy of the draft as last drawn, to tell a change made elsewhere from an echo of our own. */
  lastDrawn = "null";
  /** The basis when the card first came into view, so that a change while she reads is not signed unseen. @type {string | undefined} */
  readBasis;

  /** @param {HTMLFormElement} form */
  constructor(form) {
    this.form = form;
    /** @type {Facts} */
    this.facts = JSON.parse(form.dataset.facts ?? "");
    const { id } = this.facts;
    const unsaved = recall(`draft ${id}`);
    if (unsaved) this.change(unsaved, 0);
    if (recall(`signed ${id}`) === this.facts.basis)
      this.problem = "The page closed before your ruling reached the desk. It is not sent.";
    else remember(`signed ${id}`, null);
  }

  /** @param {HTMLFormElement} form The form after the view was redrawn. */
  attach(form) {
    const { basis, lastReply } = this.facts;
    this.form = form;
    this.facts = JSON.parse(form.dataset.facts ?? "");
    if (this.facts.basis !== basis) {
      this.undo();
      if (this.stage === "sent") Object.assign(this, { stage: "drafting", readBasis: undefined });
    }
    if (this.facts.lastReply !== lastReply && this.canUndo) {
      this.undo();
      this.problem = "Not sent: the asker added a remark just now. Read it, then sign again.";
    }
    const drawn = JSON.stringify(this.facts.draft);
    const isTyping =
      document.hasFocus() && form.contains(document.activeElement) && isTextField(document.activeElement);
    if (
      drawn !== this.lastDrawn &&
      !this.isUnsaved &&
      !isTyping &&
      state.askedAt > this.savedAt &&
      this.stage === "drafting"
    ) {
      this.lastDrawn = drawn;
      this.draft = this.facts.draft ?? BLANK;
    }
    this.paint();
  }

  cameIntoView() {
    this.readBasis ??= this.facts.basis;
  }

  get isBlank() {
    return (
      this.draft.choices.length === 0 &&
      this.draft.words === "" &&
      this.draft.edit === null &&
      !this.draft.accept_edits &&
      !this.draft.cites
    );
  }

  /** The fork is not what it was when she began. She must look before she signs. */
  get hasMoved() {
    return !this.isBlank && this.draft.basis !== this.facts.basis;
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

  /** Her picks that are still options. */
  get choices() {
    return this.picks.map((pick) => pick.value).filter((label) => this.draft.choices.includes(label));
  }

  /** By how many bytes her words are too long. They are never cut to fit. */
  get excess() {
    return Math.max(0, new Blob([this.draft.words]).size - this.facts.wordsBytes);
  }

  get draftBasis() {
    return this.isBlank ? (this.readBasis ?? this.facts.basis) : this.draft.basis;
  }

  /** @param {Partial<Draft>} offered An earlier or imported answer. What she has typed stays. */
  adopt(offered) {
    if (this.stage !== "drafting") return;
    const words = this.draft.words || (offered.words ?? "");
    this.problem = "";
    this.change({ ...this.draft, cites: null, citation: null, ...offered, words, basis: this.draftBasis }, 0);
    this.button("sign").focus();
  }

  /** @param {Element} field The one that she changed. */
  edited(field) {
    const edit = this.editField;
    const draft = {
      ...this.draft,
      // A pick of her own is no longer "as before".
      ...(field.matches("[name=choice]") && { cites: null, citation: null }),
      basis: this.draftBasis,
      choices: this.picks.filter((pick) => pick.checked).map((pick) => pick.value),
      words: this.wordsField.value,
      edit: edit && edit.value !== edit.defaultValue ? edit.value : null,
      accept_edits: this.acceptEditsBox?.checked ?? false,
    };
    this.problem = "";
    this.change(draft, field instanceof HTMLTextAreaElement ? TYPING_PAUSE_MS : 0);
  }

  /**
   * @param {Draft} draft
   * @param {number} delay
   */
  change(draft, delay) {
    this.draft = draft;
    this.isUnsaved = true;
    remember(`draft ${this.facts.id}`, draft);
    clearTimeout(this.saveTimer);
    this.saveTimer = setTimeout(() => this.save(), delay);
    this.paint();
  }

  save() {
    clearTimeout(this.saveTimer);
    this.saving = this.saving.then(async () => {
      const { draft } = this;
      if (!this.isUnsaved) return;
      try {
        await read("/v1/draft.save", { id: this.facts.id, ...draft });
        if (this.draft === draft) this.markSaved();
        void refresh();
        this.saveFailed = false;
      } catch {
        this.saveFailed = true;
        this.saveTimer = setTimeout(() => this.save(), RETRY_MS);
      }
      this.paint();
    });
    return this.saving;
  }

  markSaved() {
    this.savedAt = performance.now();
    this.isUnsaved = false;
    remember(`draft ${this.facts.id}`, null);
  }

  acknowledge() {
    this.readBasis = this.facts.basis;
    this.problem = "";
    this.change({ ...this.draft, basis: this.facts.basis, choices: this.choices }, 0);
    this.button("sign").focus();
  }

  discard() {
    if (this.draft.words.length > FEW_CHARACTERS && !confirm("Discard what you wrote?")) return;
    this.problem = "";
    remember(`signed ${this.facts.id}`, null);
    this.focusCard();
    this.change(BLANK, 0);
  }

  /** The edited call, if she edited it and allows it. Throws if the edit is not JSON. */
  editedAction() {
    const { editor } = this.facts;
    const { edit, accept_edits } = this.draft;
    if (!editor || (edit === null && !accept_edits) || this.choices[0] !== "allow") return undefined;
    if (!editor.field) return { tool: editor.tool, input: new Verbatim(edit ?? "") };
    const fields = [
      `"${editor.field}":${JSON.stringify(edit ?? editor.text)}`,
      editor.rest.slice(1, -1),
      accept_edits ? '"mode":"acceptEdits"' : "",
    ];
    return { tool: editor.tool, input: new Verbatim(`{${fields.filter(Boolean).join(",")}}`) };
  }

  async sign() {
    if (this.stage !== "drafting" || !this.facts.canSign) return;
    if (this.hasMoved) return this.button("acknowledge").focus();
    const { id, shown, supersedes, needsPick, basis } = this.facts;
    if (this.excess) return this.fail("");
    if (this.choices.length === 0 && (needsPick || !(this.draft.cites || this.draft.words.trim()))) {
      return this.fail(needsPick ? "Pick an option first." : "Pick an option, or write an answer first.");
    }
    try {
      const input = {
        id,
        shown,
        supersedes,
        choices: this.choices,
        words: this.draft.words || null,
        action: this.editedAction(),
        cites: this.draft.cites,
        citation: this.draft.citation,
      };
      Object.assign(this, { stage: "signed", problem: "", envelope: undefined });
      remember(`signed ${id}`, basis);
      this.paint();
      this.button("undo").focus({ preventScroll: true });
      void this.save();
      // Signed now rather than later, since a page that is closing cannot wait for it.
      const envelope = await sign("fork.rule", input, this.facts.needsPasskey);
      if (!this.canUndo) return;
      this.envelope = envelope;
      this.paint();
      this.sendTimer = setTimeout(() => this.saving.then(() => this.send()), UNDO_MS);
    } catch (error) {
      this.fail(error instanceof SyntaxError ? `Your edit is not valid JSON: ${error.message}` : messageOf(error));
    }
  }

  get canUndo() {
    return this.stage === "signed";
  }

  undo() {
    if (!this.canUndo) return;
    const hadFocus = this.form.contains(document.activeElement);
    this.fail("");
    if (hadFocus) this.button("sign").focus({ preventScroll: true });
    announce("Undone. Nothing was sent.");
  }

  /** @param {string} problem */
  fail(problem) {
    clearTimeout(this.sendTimer);
    remember(`signed ${this.facts.id}`, null);
    Object.assign(this, { stage: "drafting", problem });
    this.paint();
  }

  /** Sends what she signed. The desk knows a statement that it has seen, so sending again is safe. */
  async send(attempt = 1) {
    if (!this.envelope || this.stage !== (attempt === 1 ? "signed" : "sending")) return;
    const hadFocus = this.form.contains(document.activeElement);
    this.stage = "sending";
    if (hadFocus) this.focusCard();
    this.paint();
    try {
      await post("/v1/fork.rule", this.envelope);
    } catch (error) {
      // Its card is about to go, and would take the news with it.
      if (error instanceof Refused && error.code === "already_closed")
        tell(`The state moved, so your ruling was not sent. ${error.message}`, true);
      if (error instanceof Refused)
        this.fail(
          `Not sent. ${error.code === "stale_fork" && !this.draft.cites ? "The fork changed before your ruling arrived." : error.message}`,
        );
      else if (attempt >= ATTEMPTS)
        this.fail("The desk has not confirmed your ruling, so take it as not sent. Sign again when the desk is back.");
      else this.sendTimer = setTimeout(() => this.send(attempt + 1), RETRY_MS);
      return refresh();
    }
    clearTimeout(this.saveTimer);
    this.markSaved();
    remember(`signed ${this.facts.id}`, null);
    // On a fork's own page the form stays, and may have been redrawn with the new ruling already.
    const isRedrawn = this.facts.basis !== this.draft.basis;
    Object.assign(this, { draft: BLANK, readBasis: undefined, stage: isRedrawn ? "drafting" : "sent" });
    this.paint();
    announce("Ruling sent.");
    document.dispatchEvent(new Event("ruled"));
    return refresh();
  }

  async remark() {
    if (this.stage !== "drafting" || this.isRemarking) return;
    const typed = this.draft.words;
    this.isRemarking = true;
    try {
      await this.save();
      await act("fork.remark", { id: this.facts.id, words: typed.trim() ? typed : "Tell me more." });
      this.problem = "";
      if (this.draft.words === typed) this.change({ ...this.draft, words: "" }, 0);
      announce("Remark sent. The fork is still open.");
    } catch (error) {
      this.problem = `The remark is not sent. ${messageOf(error)}`;
    }
    this.isRemarking = false;
    this.paint();
    return refresh();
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

  paint() {
    paint(this);
    document.dispatchEvent(new Event("answering"));
  }
}
