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

export function forksWithText() {
  return [...new Set(remembered("").flatMap((name) => name.match(FORK_ID)?.[0] ?? []))];
}

/** @param {string} id */
export function forgetFork(id) {
  for (const name of remembered("")) if (name.match(FORK_ID)?.[0] === id) remember(name, null);
}
