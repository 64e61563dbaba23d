/**
 * What has been picked and typed for one fork: kept in this browser at once, and at the desk soon after.
 *
 * Each save names the version that it grew from. If another device has saved since, the desk refuses, and the two
 * drafts are merged here and saved again.
 *
 * Until the desk has a draft, each tab keeps its own under its own name, and holds a lock of that name while it lives.
 * Whichever tab gets the lock next takes over what was left.
 */

import { read } from "./api.js";
import { refresh, state } from "./live.js";
import { forgetReason, recall, remember, remembered, unsignedReason } from "./storage.js";

const RETRY_MS = 2000;

export const thisTab = Math.random().toString(36).slice(2);
navigator.locks?.request(`tab ${thisTab}`, () => new Promise(() => {})).catch(() => {});

/**
 * Without locks it acts at once. A text may then come twice, which is better than never.
 * @param {string} tab
 * @param {() => void} act
 */
export function whenTabCloses(tab, act) {
  navigator.locks.request(`tab ${tab}`, act).catch(act);
}

/**
 * @typedef {object} Value
 * @property {string} basis
 * @property {string[]} choices
 * @property {string} words
 * @property {string | null} edit
 * @property {boolean} accept_edits
 * @property {string | null} cites
 * @property {string | null} citation
 * @property {string | null} guideline
 * @property {import("./values.js").Typed | null} values
 * @property {import("./comments.js").Comment[]} comments
 * @property {import("./files.js").Attachment[]} attachments
 */

/** @type {Value} */
export const BLANK = {
  basis: "",
  choices: [],
  words: "",
  edit: null,
  accept_edits: false,
  cites: null,
  citation: null,
  guideline: null,
  values: null,
  comments: [],
  attachments: [],
};

/**
 * @param {Value} one
 * @param {Value} other
 * @param {string[]} [fields]
 */
function agree(one, other, fields = Object.keys(BLANK)) {
  return spelled(one, fields) === spelled(other, fields);
}

/**
 * Some fields of a draft as a text that is the same however the draft came here.
 * @param {Value} value
 * @param {string[]} fields
 */
export function spelled(value, fields) {
  const whole = /** @type {Record<string, unknown>} */ ({ ...BLANK, ...value });
  return inOneSpelling(fields.map((field) => whole[field]));
}

/** @param {unknown} value */
function inOneSpelling(value) {
  const isObject = (/** @type {unknown} */ part) => part && typeof part === "object" && !Array.isArray(part);
  return JSON.stringify(value, (_, part) => (isObject(part) ? Object.entries(part).sort() : part));
}

/**
 * Keeps what either side added, and drops what either removed. Where both changed an item, `both` decides.
 * @template T
 * @param {T[][]} sides The base, mine and theirs.
 * @param {(item: T) => string} keyOf
 * @param {(mine: T, theirs: T) => T} both
 */
function mergeItems(sides, keyOf, both) {
  const [base, mine, theirs] = sides.map((items) => new Map(items.map((item) => [keyOf(item), item])));
  const isSame = (/** @type {unknown} */ one, /** @type {unknown} */ other) =>
    inOneSpelling(one) === inOneSpelling(other);
  return [...new Set(sides.flat().map(keyOf))].flatMap((key) => {
    const [was, ours, other] = [base?.get(key), mine?.get(key), theirs?.get(key)];
    if (isSame(ours, was)) return other ? [other] : [];
    if (isSame(other, was) || !other) return ours ? [ours] : [];
    return [ours ? both(ours, other) : other];
  });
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
  const { guideline } = changer("guideline");
  const { basis } = isBlank(mine) ? theirs : mine;
  const sides = [base, mine, theirs].map((side) => ({ ...BLANK, ...side }));
  const typed = mergeItems(
    sides.map((side) => Object.entries(side.values ?? {})),
    ([name]) => name,
    (ours, other) => (ours[1] ? ours : other),
  );
  const comments = mergeItems(
    sides.map((side) => side.comments),
    ({ on, line, quote }) => JSON.stringify([on, line, quote]),
    (ours, other) => ({ ...ours, words: joined(ours.words, other.words) }),
  ).sort((one, other) => one.on.localeCompare(other.on) || one.line - other.line);
  const files = mergeItems(
    sides.map((side) => side.attachments),
    ({ hash }) => hash,
    (ours) => ours,
  );
  const isNamedTwice = (/** @type {string} */ name, /** @type {number} */ at) =>
    files.findIndex((file) => file.name === name) < at;
  const attachments = files.map((file, at) =>
    isNamedTwice(file.name, at) ? { ...file, name: `${at}-${file.name}` } : file,
  );
  const values = typed.length > 0 ? Object.fromEntries(typed) : null;
  return { basis, choices, words, edit, accept_edits, cites, citation, guideline, values, comments, attachments };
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
  /** The last ledger entry that this page had seen when the unsaved changes began. */
  since = 0;
  /** The desk has erased text since then, and will not take a draft that may hold it. */
  predatesErasure = false;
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
  /** The other tabs whose draft this one is in line for. @type {Set<string>} */
  awaited = new Set();

  /**
   * @param {string} id The fork's.
   * @param {(wasMerged: boolean) => void} afterSave
   */
  constructor(id, afterSave) {
    this.id = id;
    this.afterSave = afterSave;
    this.name = `draft ${id} ${thisTab}`;
    this.awaitOtherTabs();
    addEventListener("storage", ({ key }) => key?.includes(id) && this.awaitOtherTabs());
  }

  awaitOtherTabs() {
    for (const rest of remembered("draft ")) {
      const [id, tab = ""] = rest.split(" ");
      if (id !== this.id || tab === thisTab || this.awaited.has(tab)) continue;
      this.awaited.add(tab);
      whenTabCloses(tab, () => {
        this.awaited.delete(tab);
        if (!this.isPaused) this.inherit(`draft ${rest}`);
      });
    }
  }

  /**
   * Takes over the unsaved draft that an earlier page signed, so that it shows now and goes when its ruling lands.
   * @param {Value} signed
   */
  takeBack(signed) {
    for (const tab of remembered(`draft ${this.id} `)) {
      const name = `draft ${this.id} ${tab}`;
      if (agree(recall(name), signed)) this.inherit(name);
    }
  }

  /** @param {string} name Where a tab that has closed kept its draft. */
  inherit(name) {
    const kept = recall(name);
    if (!kept) return;
    const { base, since = state.seq, ...left } = kept;
    const merged = merge(base?.value ?? BLANK, left, this.value);
    const wasChangedHere = this.isUnsaved || this.savedAt > 0;
    const wasMerged = !agree(merged, wasChangedHere ? this.value : left);
    this.change(merged, 0, since);
    remember(name, null);
    this.afterSave(wasMerged);
  }

  /**
   * For a fork that has ended. Its form to decline is gone, so a reason that was typed there joins the draft.
   * @param {string} basis
   */
  rescueReason(basis) {
    const reason = unsignedReason(this.id);
    if (!reason) return;
    const words = this.value.words ? joined(this.value.words, reason.words) : reason.words;
    this.change({ ...this.value, basis, words }, 0, reason.since);
    forgetReason(this.id);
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
   * @param {number} [since] For text that was typed earlier.
   */
  change(value, delay, since = state.seq) {
    this.since = this.isUnsaved ? Math.min(this.since, since) : since;
    this.value = value;
    this.isUnsaved = true;
    this.keep();
    clearTimeout(this.timer);
    this.timer = setTimeout(() => this.save(), delay);
  }

  keep() {
    remember(this.name, { ...this.value, base: this.base, since: this.since });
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
    const input = { id: this.id, ...sent, replaces: this.base.version, since: this.since };
    const reply = await read("/v1/draft.save", input).catch(() => null);
    if (!this.isUnsaved) return false;
    this.saveFailed = !reply;
    if (!reply) {
      if (!this.unconfirmed.includes(sent)) this.unconfirmed.push(sent);
      this.timer = setTimeout(() => this.save(), RETRY_MS);
      return false;
    }
    this.predatesErasure = reply.predates_erasure === true;
    if (this.predatesErasure) return false;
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
    Object.assign(this, { savedAt: performance.now(), isUnsaved: false, saveFailed: false, predatesErasure: false });
    remember(this.name, null);
  }

  /** Takes out the words, comments and files of a remark. What was changed since stays. @param {Value} sent */
  dropWhatWasSent(sent) {
    const { words, comments, attachments } = this.value;
    const gone = new Set([...sent.comments, ...sent.attachments].map(inOneSpelling));
    const isLeft = (/** @type {unknown} */ item) => !gone.has(inOneSpelling(item));
    const left = {
      words: words === sent.words ? "" : words,
      comments: comments.filter(isLeft),
      attachments: attachments.filter(isLeft),
    };
    if (!agree({ ...this.value, ...left }, this.value)) this.change({ ...this.value, ...left }, 0);
  }

  /** For when the desk's copy held a secret, which has since been taken out of this one. */
  forgetBase() {
    this.base = { value: BLANK, version: "" };
    this.change(this.value, 0);
  }

  /** For when the desk has dropped its own copy. */
  clear() {
    this.take(null, "");
    this.markSaved();
    this.awaitOtherTabs();
  }
}
