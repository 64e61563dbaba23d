/** What this browser remembers about this desk. Another desk may later be served at the same address. */

export const deskId = document.body.dataset.desk ?? "";

/**
 * @param {string} name
 * @returns {any} `null` if there is none.
 */
export function recall(name) {
  return JSON.parse(localStorage.getItem(`${deskId} ${name}`) ?? "null");
}

/**
 * @param {string} name
 * @param {unknown} value `null` forgets it.
 */
export function remember(name, value) {
  if (value === null) localStorage.removeItem(`${deskId} ${name}`);
  else localStorage.setItem(`${deskId} ${name}`, JSON.stringify(value));
}

/**
 * The rest of each remembered name that begins with `prefix`.
 * @param {string} prefix
 */
export function remembered(prefix) {
  const start = `${deskId} ${prefix}`;
  return Object.keys(localStorage).flatMap((name) => (name.startsWith(start) ? [name.slice(start.length)] : []));
}

/** The names that hold unsent text for a fork have its id in them. */
const FORK_ID = /(?<= )f-\w+/;

/** @param {string[]} names */
function forksIn(names) {
  return [...new Set(names.flatMap((name) => name.match(FORK_ID)?.[0] ?? []))];
}

export function forksWithText() {
  return forksIn(remembered(""));
}

/** The forks with a draft that the desk lacks, or with a reason to decline that is not signed yet. */
export function forksWithUnsavedAnswer() {
  const drafted = forksIn(remembered("").filter((name) => name.startsWith("draft ")));
  return forksWithText().filter((id) => drafted.includes(id) || unsignedReason(id));
}

/** @param {string} id A fork's. Returns the name under which `typed.js` keeps its form to decline. */
function declineOf(id) {
  return `typed ${id} decline-${id} fork.decline`;
}

/**
 * @param {string} id
 * @returns {{words: string, since?: number} | undefined}
 */
export function unsignedReason(id) {
  const typed = recall(declineOf(id));
  if (!typed || recall(`unsettled ${declineOf(id)}`)) return undefined;
  return { words: typed.values.reason, since: typed.since };
}

/** @param {string} id */
export function forgetReason(id) {
  remember(declineOf(id), null);
}

/** @param {string} id */
export function forgetFork(id) {
  for (const name of remembered("")) if (name.match(FORK_ID)?.[0] === id) remember(name, null);
}
