/**
 * What has been picked and typed for one fork: kept in this browser at once, and at the desk soon after.
 *
 * Each save names the version that it grew from. If another device has saved since, the desk refuses, and the two
 * drafts are merged here and saved again.
 */

import { read } from "./api.js";
import { refresh, state } from "./live.js";
import { recall, remember } from "./storage.js";

const RETRY_MS = 2000;

/** @typedef {{basis: string, choices: string[], words: string, edit: string | null, accept_edits: boolean, cites: string | null, citation: string | null}} Value */

/** @type {Value} */
export const BLANK = {
  basis: "",
  choices: [],
  words: "",
  edit: null,
  accept_edits: false,
  cites: null,
  citation: null,
};

/**
 * @param {Value} one
 * @param {Value} other
 * @param {string[]} [fields]
 */
function agree(one, other, fields = Object.keys(BLANK)) {
  return JSON.stringify(one, fields) === JSON.stringify(other, fields);
}

/** @param {Value} value */
export function isBlank(value) {
  return agree({ ...value, basis: "" }, BLANK);
}

/**
 * Takes each change that only one side made. Where both wrote, both texts are kept.
 * @param {Value} base
 * @param {Value} mine
 * @param {Value} theirs
 * @returns {Value}
 */
function merge(base, mine, theirs) {
  /** @param {string[]} fields */
  const changer = (...fields) => (agree(mine, base, fields) ? theirs : mine);
  /** @param {string} field */
  const bothChanged = (field) => !agree(mine, base, [field]) && !agree(theirs, base, [field]);
  const { choices, cites, citation } = changer("choices", "cites");
  let { words } = changer("words");
  if (bothChanged("words")) words = joined(mine.words, theirs.words);
  // A call has room for one edit, so the other goes where it can be read.
  if (bothChanged("edit") && mine.edit !== theirs.edit) words = joined(words, theirs.edit ?? "");
  const { edit } = changer("edit");
  const { accept_edits } = changer("accept_edits");
  return { basis: isBlank(mine) ? theirs.basis : mine.basis, choices, words, edit, accept_edits, cites, citation };
}

/**
 * @param {string} mine
 * @param {string} theirs
 */
function joined(mine, theirs) {
  if (mine.startsWith(theirs)) return mine;
  return theirs.startsWith(mine) ? theirs : `${mine}\n\n${theirs}`;
}

export class Draft {
  value = BLANK;
  /** The desk's copy, as last known. */
  base = { value: BLANK, version: "" };
  /** Whether the desk lacks `value`. */
  isUnsaved = false;
  saveFailed = false;
  /** A save must not bring a draft back after its ruling has cleared it. */
  isPaused = false;
  /** Saves whose reply was lost. The desk may hold any of them. @type {Value[]} */
  unconfirmed = [];
  /** A view that was asked for before this holds an older draft than ours. */
  savedAt = 0;
  timer = 0;
  /** Saves go out one at a time, so an old one cannot overtake a new one. @type {Promise<unknown>} */
  saving = Promise.resolve();

  /**
   * @param {string} id The fork's.
   * @param {(wasMerged: boolean) => void} afterSave
   */
  constructor(id, afterSave) {
    this.id = id;
    this.afterSave = afterSave;
    const kept = recall(`draft ${id}`);
    if (!kept) return;
    const { base, ...value } = kept;
    this.base = base ?? this.base;
    this.change(value, 0);
  }

  /**
   * Whether a view brings a draft that was changed elsewhere, and that nothing here stands in the way of.
   * @param {string} version
   */
  isBehind(version) {
    return version !== this.base.version && !this.isUnsaved && state.askedAt > this.savedAt;
  }

  /**
   * @param {Value | null} value
   * @param {string} version
   */
  take(value, version) {
    this.value = value ?? BLANK;
    this.base = { value: this.value, version };
  }

  /**
   * @param {Value} value
   * @param {number} delay
   */
  change(value, delay) {
    this.value = value;
    this.isUnsaved = true;
    this.keep();
    clearTimeout(this.timer);
    this.timer = setTimeout(() => this.save(), delay);
  }

  keep() {
    remember(`draft ${this.id}`, { ...this.value, base: this.base });
  }

  save() {
    clearTimeout(this.timer);
    this.saving = this.saving.then(async () => {
      if (this.isUnsaved && !this.isPaused) this.afterSave(await this.send());
    });
    return this.saving;
  }

  /** Returns whether another device's draft was merged in. */
  async send() {
    const sent = this.value;
    const reply = await read("/v1/draft.save", { id: this.id, ...sent, replaces: this.base.version }).catch(() => null);
    if (!this.isUnsaved) return false;
    this.saveFailed = !reply;
    if (!reply) {
      if (!this.unconfirmed.includes(sent)) this.unconfirmed.push(sent);
      this.timer = setTimeout(() => this.save(), RETRY_MS);
      return false;
    }
    const held = reply.saved ? sent : (reply.draft ?? BLANK);
    const isOurs = reply.saved || this.unconfirmed.some((earlier) => agree(earlier, held));
    const mine = this.value;
    const merged = isOurs ? mine : merge(this.base.value, mine, held);
    this.base = { value: held, version: reply.version };
    this.unconfirmed = [];
    if (reply.saved && mine === sent) this.markSaved();
    else if (reply.saved) this.keep();
    else this.change(merged, 0);
    void refresh();
    return !agree(merged, mine);
  }

  markSaved() {
    clearTimeout(this.timer);
    Object.assign(this, { savedAt: performance.now(), isUnsaved: false, saveFailed: false });
    remember(`draft ${this.id}`, null);
  }

  /** For when the desk has dropped its own copy. */
  clear() {
    this.take(null, "");
    this.markSaved();
  }
}
