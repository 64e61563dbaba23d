/** Keeps the page current: fetches the view whenever the desk's pulse changes, and says so when it cannot. */

import { read, sawPasskeys } from "./api.js";
import * as arrivals from "./arrivals.js";
import { announce, find, findAll, isTextField, on, setText, sleep } from "./dom.js";
import { draw, start as startDrawing } from "./draw.js";
import * as ledger from "./history.js";
import { StorageFailed } from "./keystore.js";
import { changeQuery, query } from "./query.js";
import { isSignedOut, Refused } from "./refusal.js";
import { reveal } from "./steady.js";
import { deskId, forgetFork, forksWithText, forksWithUnsavedAnswer, recall } from "./storage.js";

const RETRY_MS = 1500;
// The page is still empty, so a first request that stalls is soon made again. Later ones get longer.
const FIRST_VIEW_MS = 5000;
// A burst of changes is drawn in a few steps, not one by one.
const BREATH_MS = 120;

// The desk sends no more than this many large fragments at once.
const MOST_LOADED = 8;

const pageName = document.body.dataset.page;
const outage = find("#outage");
const unreachable = outage.textContent ?? "";
const otherTabs = new BroadcastChannel(deskId);

/** `waiting` counts forks, less those that are `held`, and `sessions` the sessions that need you for something else. */
export const state = {
  waiting: -1,
  held: /** @type {string[]} */ ([]),
  sessions: 0,
  isOffline: false,
  pulse: 0,
  seq: 0,
  askedAt: 0,
};

/** @type {Promise<void>} */
let latest = Promise.resolve();
let isQueued = false;
let isFirst = true;

let isNextAskedFor = false;
/** The ids of the large fragments that the reader has asked for, the latest first. @type {string[]} */
let loaded = [];

/**
 * Fetches and draws the view. Calls that overlap share one more fetch, so views arrive in order.
 * @param {{isAskedFor?: boolean}} [options] Things on the screen move only for a view that the reader asked for.
 */
export function refresh({ isAskedFor = false } = {}) {
  isNextAskedFor ||= isAskedFor;
  if (!isQueued) {
    isQueued = true;
    latest = latest.then(() => {
      isQueued = false;
      return fetchView().catch(failed);
    });
  }
  return latest;
}

/** The fork whose card has the text field that has focus. */
function hold() {
  const field = isTextField(document.activeElement) ? document.activeElement : null;
  return field?.closest("article.fork")?.id.replace("fork-", "");
}

/** @param {string} id A large fragment's. */
function load(id) {
  loaded = [id, ...loaded.filter((other) => other !== id)].slice(0, MOST_LOADED);
}

/**
 * Whether a view would put "Load it" in place of a card that is being typed in.
 * @param {string | undefined} id The fork's.
 * @param {string} html
 */
function wouldUnload(id, html) {
  const isWhole = document.getElementById(`answer-${id}`) !== null;
  return isWhole && !loaded.includes(`card-${id}`) && html.includes(`data-load="card-${id}"`);
}

/** The wording of each fork on the page as it was last read, so that its card can show all that has changed since. */
function readWordings() {
  const cards = findAll("article.fork[data-read]");
  return Object.fromEntries(cards.map((card) => [card.id.replace("fork-", ""), card.dataset.read]));
}

/**
 * @param {object} wanted
 * @returns {Promise<{view: any, askedAt: number}>}
 */
async function ask(wanted) {
  /** @type {{body: string, view: Promise<any>, askedAt: number} | undefined} See `ahead.js`. */
  const ahead = Reflect.get(window, "askedAhead");
  const wasFirst = isFirst;
  isFirst = false;
  if (wasFirst && ahead?.body === JSON.stringify(wanted)) {
    const view = await ahead.view;
    // That was the first try, so the next one may take its time.
    return view ? { view, askedAt: ahead.askedAt } : ask(wanted);
  }
  const askedAt = performance.now();
  return { view: await read("/ui/view", wanted, wasFirst ? AbortSignal.timeout(FIRST_VIEW_MS) : undefined), askedAt };
}

/** @returns {Promise<void>} */
async function fetchView() {
  const isAskedFor = isNextAskedFor;
  isNextAskedFor = false;
  const held = hold();
  const head = ledger.remembered();
  const wanted = {
    path: location.pathname,
    query: query(),
    have: findAll("[data-stamp]").map((fragment) => fragment.dataset.stamp),
    hold: held,
    load: loaded,
    read: readWordings(),
    kept: forksWithText(),
    unsaved: forksWithUnsavedAnswer(),
    seen: head?.seq,
    zone: Intl.DateTimeFormat().resolvedOptions().timeZone,
  };
  const { view, askedAt } = await ask(wanted);
  const hasOutgrown = wouldUnload(held, view.html);
  if (hasOutgrown) load(`card-${held}`);
  // Typing may have begun meanwhile, in a card that this view has dropped.
  if (hasOutgrown || (hold() && hold() !== held)) {
    isNextAskedFor ||= isAskedFor;
    return fetchView();
  }
  const isFirstDrawn = state.waiting < 0;
  if (view.waiting > state.waiting && state.waiting >= 0) announce(`${view.waiting} waiting`);
  Object.assign(state, { waiting: view.waiting, pulse: view.pulse, seq: view.head.seq, askedAt, isOffline: false });
  state.held = view.held;
  state.sessions = view.menu["/sessions"] ?? 0;
  ledger.check(head, view);
  sawPasskeys(view.passkeys);
  // This view may still hold their cards, for the sake of text that is now forgotten.
  if (view.erased.length) void refresh();
  for (const id of view.erased) {
    forgetFork(id);
    document.dispatchEvent(new CustomEvent("erased", { detail: id }));
  }
  draw(view.html, isAskedFor, () => {
    paintMenu(view.menu);
    find("#signed-out").hidden = true;
    paintStatus(unreachable);
  });
  arrivals.note(isAskedFor || isFirstDrawn);
}

/**
 * @param {unknown} error
 * @returns {Promise<void>}
 */
async function failed(error) {
  if (isSignedOut(error)) return showSignedOut().catch(failed);
  state.isOffline = true;
  const isExplained = error instanceof Refused || error instanceof StorageFailed;
  paintStatus(isExplained ? `This page may be out of date. ${error.message}` : unreachable);
  document.dispatchEvent(new Event("drawn"));
}

async function showSignedOut() {
  if (recall("newcomer")?.isRequested) return location.replace("/sign-in");
  const { root, desk } = await (await fetch("/v1")).json();
  if (desk !== deskId) location.reload();
  Object.assign(state, { waiting: -1, isOffline: false });
  paintStatus(unreachable);
  draw("", true);
  find("#signed-out").hidden = false;
  find("#claimed").hidden = !root;
  find("#unclaimed").hidden = Boolean(root);
}

/** @param {Record<string, number>} counts For the pages that have come into use. */
function paintMenu(counts) {
  for (const link of findAll("nav [data-once-used]")) {
    const count = counts[link.getAttribute("href") ?? ""];
    link.hidden = count === undefined && !link.ariaCurrent;
    setText(find(".count", link), count ? String(count) : "");
  }
}

/** @param {string} trouble */
function paintStatus(trouble) {
  const needs = state.waiting < 0 ? 0 : state.waiting + state.sessions;
  const count = needs > 0 ? `(${needs}) ` : "";
  document.title = `${count}${state.isOffline ? "Offline" : pageName} · forkdesk`;
  setText(find("#waiting"), state.waiting > 0 ? String(state.waiting) : "");
  setText(outage, trouble);
  outage.hidden = !state.isOffline;
  document.body.classList.toggle("offline", state.isOffline);
}

/** @param {AbortSignal} replaced */
async function listen(replaced) {
  while (!replaced.aborted && find("#signed-out").hidden) {
    await refresh();
    // This is kept apart from `state`, which this tab's own refreshes move on without telling the others.
    const { pulse } = state;
    otherTabs.postMessage("changed");
    await sleep(state.isOffline ? RETRY_MS : BREATH_MS);
    let reply = state.isOffline ? null : { pulse };
    while (reply?.pulse === pulse) reply = await read("/ui/pulse", { pulse }, replaced).catch(() => null);
  }
}

/** @type {"idle" | "queued" | "leading"} */
let role = "idle";
let turn = new AbortController();

/**
 * One tab listens for all, because a browser allows a site about six connections. A tab that comes to the front takes
 * over, since the one behind may be frozen.
 * @param {boolean} steal
 */
async function lead(steal) {
  if (role === "leading" || (role === "queued" && !steal)) return;
  turn.abort();
  const mine = new AbortController();
  turn = mine;
  role = "queued";
  // The id goes last, since it may begin with a dash and a lock's name may not.
  const refusal = await navigator.locks
    .request(`pulse ${deskId}`, steal ? { steal } : { signal: mine.signal }, () => {
      role = "leading";
      return listen(mine.signal);
    })
    .catch((/** @type {Error} */ error) => error);
  if (turn !== mine) return;
  const wasRobbed = refusal?.name === "AbortError";
  if (refusal && !wasRobbed) {
    // Asking again would fail at once, and for ever. Without a lock, this tab listens for itself.
    role = "leading";
    await listen(mine.signal);
  }
  mine.abort();
  role = "idle";
  if (wasRobbed) void lead(false);
}

/**
 * @param {Iterable<[string, FormDataEntryValue]>} changes An empty value removes the parameter.
 */
function setQuery(changes) {
  changeQuery(changes);
  return refresh({ isAskedFor: true });
}

export async function start() {
  startDrawing();
  arrivals.start();
  otherTabs.onmessage = () => refresh();
  on("click", "[data-load]", async (button) => {
    const id = button.dataset.load ?? "";
    if (button.ariaBusy) return;
    const label = button.textContent;
    Object.assign(button, { ariaBusy: "true", textContent: "Loading…" });
    load(id);
    await refresh();
    // If the desk was not reached, the button is still there. If it was, this may now be another button.
    button.ariaBusy = null;
    if (button.dataset.load === id) button.textContent = label;
    const card = document.getElementById(id)?.querySelector("article.fork");
    if (card) reveal(card);
  });
  on("click", "#accept-history", () => {
    ledger.accept();
    return refresh();
  });
  on("input", "form.filters", (/** @type {HTMLFormElement} */ form) => setQuery([...new FormData(form), ["skip", ""]]));
  on("submit", "form.filters", (_, event) => event.preventDefault());
  on("click", "[data-param]", async (/** @type {HTMLButtonElement} */ button) => {
    const name = button.dataset.param ?? "";
    await setQuery([[name, button.value]]);
    if (name === "skip") scrollTo(0, 0);
  });
  document.addEventListener("visibilitychange", () => document.hidden || lead(true));
  await refresh();
  void lead(!document.hidden);
}
