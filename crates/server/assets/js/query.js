/**
 * The page's filters. They are in its address, except for the text to search for: that may be a secret, and a browser
 * keeps addresses in its history, where no erasure reaches. The tab keeps it instead, for a reload or a step back.
 */

const NAME = `search ${location.pathname}`;
const [arrival] = /** @type {PerformanceNavigationTiming[]} */ (performance.getEntriesByType("navigation"));
if (arrival?.type !== "reload" && arrival?.type !== "back_forward") sessionStorage.removeItem(NAME);

export function query() {
  const text = sessionStorage.getItem(NAME);
  return { ...(text && { q: text }), ...Object.fromEntries(new URLSearchParams(location.search)) };
}

/** @param {Iterable<[string, FormDataEntryValue]>} changes An empty value removes the parameter. */
export function changeQuery(changes) {
  const url = new URL(location.href);
  for (const [name, value] of changes) {
    if (name === "q") sessionStorage.setItem(NAME, String(value));
    if (value && name !== "q") url.searchParams.set(name, String(value));
    else url.searchParams.delete(name);
  }
  history.replaceState(null, "", url);
}

/** @param {(text: string) => boolean} isDoomed */
export function forgetSearches(isDoomed) {
  for (const [name, text] of Object.entries(sessionStorage))
    if (name.startsWith("search ") && isDoomed(text)) sessionStorage.removeItem(name);
  const box = document.querySelector("#filter-q");
  if (!(box instanceof HTMLInputElement && isDoomed(box.value))) return;
  box.value = "";
  box.removeAttribute("value");
  changeQuery([["q", ""]]);
}
