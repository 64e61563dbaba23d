/**
 * Sees that the page opens. If it does not, this loads it again, and in the end says what is wrong.
 *
 * The shell carries this script inline, since a watch that had to be fetched could be lost with what it watches.
 */

{
  const PATIENCE_MS = 10_000;
  const RELOAD_AFTER_MS = 500;
  const MOST_RELOADS = 2;

  // The count is cleared at once, so that a reload by hand begins afresh.
  const reloads = history.state?.reloads ?? 0;
  history.replaceState(null, "");
  let hasFailed = false;

  /** The page's own script removes this once it has something to show. */
  const isOpening = () => document.getElementById("opening") !== null;

  const reload = async () => {
    // While the desk is down, a reload ends on the browser's own error page.
    const reply = await fetch("/", { method: "HEAD", signal: AbortSignal.timeout(PATIENCE_MS) }).catch(() => null);
    if (!isOpening()) return;
    if (!reply?.ok) return void setTimeout(reload, 2 * RELOAD_AFTER_MS);
    history.replaceState({ reloads: reloads + 1 }, "");
    location.reload();
  };

  /** @param {string} why */
  const fail = (why) => {
    if (document.readyState === "loading") return void setTimeout(() => fail(why), RELOAD_AFTER_MS);
    if (hasFailed || !isOpening()) return;
    hasFailed = true;
    const willReload = reloads < MOST_RELOADS;
    document.getElementById("opening-line")?.remove();
    document.getElementById("stalled")?.removeAttribute("hidden");
    document.getElementById("stalled-why")?.replaceChildren(willReload ? `${why} Trying again…` : why);
    if (willReload) setTimeout(reload, RELOAD_AFTER_MS);
  };

  addEventListener(
    "error",
    (event) => {
      if (event.target instanceof HTMLScriptElement) fail("A part of this page failed to load. Check your connection.");
      else if (event.target === window) fail(`This page's script failed. Update your browser. (${event.message})`);
    },
    { capture: true },
  );
  addEventListener("stalled-storage", (event) => fail(/** @type {CustomEvent<string>} */ (event).detail));

  let timer = 0;
  const waitAfresh = () => {
    clearTimeout(timer);
    timer = setTimeout(() => {
      // An outage has its own banner, and the page keeps trying by itself.
      if (!document.body?.classList.contains("offline")) fail("This page is taking too long to load.");
    }, PATIENCE_MS);
  };
  waitAfresh();
  // On a slow connection a reload only loses ground, so each file that arrives earns the page more time.
  new PerformanceObserver((arrived, observer) => {
    if (document.readyState !== "loading" && !isOpening()) observer.disconnect();
    else if (arrived.getEntries().some(({ name }) => name.includes("/assets/"))) waitAfresh();
  }).observe({ type: "resource" });
  addEventListener("click", ({ target }) => target instanceof Element && target.id === "reload" && location.reload());
}
