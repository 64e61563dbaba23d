/** Signing in with a provider: going there, coming back, and waiting for a manager. */

import { post, signIn, Unreachable } from "./api.js";
import { find, messageOf, sleep } from "./dom.js";
import { makeLinkKey, randomText } from "./keys.js";
import { deviceKey } from "./keystore.js";
import { Refused } from "./refusal.js";
import { recall, remember } from "./storage.js";

const RETRY_MS = 2500;
const FAILURE = "sign-in failure";
const ENDINGS = {
  refused: "A manager refused your request.",
  lapsed: "Your request has lapsed, or its admission ran out or was cancelled.",
};

/** @typedef {{browser: {secret: string, public_key: string}, link: string, isRequested?: boolean}} Attempt */

/** @param {string} id */
function show(id) {
  document.getElementById("opening")?.remove();
  for (const part of ["#request", "#not-signed-in"]) find(part).hidden = part !== id;
}

/**
 * Tries again for as long as the desk is away or busy.
 * @param {string} step
 * @param {object} input
 */
async function call(step, input) {
  for (;;) {
    try {
      return await post(`/ui/sign-in-${step}`, input);
    } catch (error) {
      const isBusy = error instanceof Refused && ["rate_limited", "unavailable"].includes(error.code);
      if (!isBusy && !(error instanceof Unreachable)) throw error;
      await sleep(RETRY_MS);
    }
  }
}

/** @returns {Promise<Attempt>} */
async function newAttempt() {
  const { spki, secret: link } = await makeLinkKey();
  return { browser: { secret: randomText(), public_key: spki }, link };
}

/** The tabs of a browser share one attempt, so that they make one request. */
async function begin(again = false) {
  const attempt = recall("newcomer") ?? (await newAttempt());
  remember("newcomer", attempt);
  sessionStorage.removeItem(FAILURE);
  history.replaceState(null, "", "/sign-in");
  if (attempt.isRequested) return waitForAManager(attempt);
  const { url } = await call("begin", { browser: attempt.browser, again });
  // Heimdall's last page tries to close its tab, which a browser allows if the tab has no history.
  if (history.length === 1) history.pushState(null, "");
  location.replace(url);
}

/** @param {Attempt} attempt */
async function waitForAManager({ browser, link }) {
  for (let timeout = 0; ; timeout = 20) {
    const standing = await call("wait", { secret: browser.secret, timeout });
    if (standing.outcome === "admitted")
      return location.replace(`/join#device.${link}&${new URLSearchParams({ guest: standing.name })}`);
    if (standing.outcome !== "waiting") {
      remember("newcomer", null);
      throw new Error(standing.outcome === "refused" ? ENDINGS.refused : ENDINGS.lapsed);
    }
    find("#account").textContent = standing.account;
    find("#code").textContent = standing.code;
    find("#read-meanwhile").hidden = !standing.may_read;
    show("#request");
  }
}

async function isMember() {
  return Boolean((await deviceKey()) && (await signIn().catch(() => undefined)) && !recall("newcomer"));
}

async function run() {
  const returned = new URLSearchParams(`${location.search}&${location.hash.slice(1)}`);
  const code = returned.get("code") ?? returned.get("heimdall_completion_code");
  /** @type {Attempt | null} */
  const attempt = recall("newcomer");
  if (code && attempt && !attempt.isRequested) {
    await call("finish", { browser: attempt.browser, state: returned.get("state") ?? "", code });
    remember("newcomer", Object.assign(attempt, { isRequested: true }));
  }
  if (attempt?.isRequested) return begin();
  // A reload must not ask a manager again.
  const failure = sessionStorage.getItem(FAILURE);
  const [visit] = /** @type {PerformanceNavigationTiming[]} */ (performance.getEntriesByType("navigation"));
  if (failure && visit?.type === "reload") throw new Error(failure);
  // Anyone can write a link with an error in it, so its words are not shown.
  if (returned.has("error") || returned.has("heimdall_error")) throw new Error("The provider did not sign you in.");
  if (code) throw new Error("This sign-in was not begun in this browser.");
  return (await isMember()) ? location.replace("/") : begin();
}

/** @param {unknown} error */
function fail(error) {
  history.replaceState(null, "", "/sign-in");
  sessionStorage.setItem(FAILURE, messageOf(error));
  find("#why-not").textContent = messageOf(error);
  show("#not-signed-in");
}

find("#again").addEventListener("click", () => begin(true).catch(fail));
run().catch(fail);
