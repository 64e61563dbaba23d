/**
 * Asks for the first view while the other scripts load, which on a phone takes as long. The shell carries this inline.
 *
 * The request is a guess. `live.js` uses the reply only if it would have asked the very same.
 */

try {
  const desk = document.currentScript?.dataset.desk;
  /** @param {string} name */
  const recall = (name) => JSON.parse(localStorage.getItem(`${desk} ${name}`) ?? "null");
  const secret = recall("sign-in");
  const body = JSON.stringify({
    path: location.pathname,
    query: Object.fromEntries(new URLSearchParams(location.search)),
    have: [],
    load: [],
    read: {},
    kept: [],
    unsaved: [],
    seen: recall("head")?.seq,
    zone: Intl.DateTimeFormat().resolvedOptions().timeZone,
  });
  if (secret) {
    const headers = { "content-type": "application/json", authorization: `Bearer ${secret}` };
    const sent = fetch("/ui/view", { method: "POST", body, headers, signal: AbortSignal.timeout(5000) });
    const view = sent.then((reply) => (reply.ok ? reply.json() : null)).catch(() => null);
    Object.assign(window, { askedAhead: { body, view, askedAt: performance.now() } });
  }
} catch {
  // The page's own scripts will meet the same fault, and they can say what it is.
}
