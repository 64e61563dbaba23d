/** Signs what the human has ticked for `forkdesk up`, whether on the page that claims the desk or on its own. */

import { act, read } from "./api.js";
import { find, findAll, setText, sleep } from "./dom.js";
import { isSignedOut } from "./refusal.js";

// Longer than `up` gives a service to start.
const RESTART_MS = 30_000;
const LOOK_EVERY_MS = 200;
const OVERDUE =
  "It has not come back yet. Look at the terminal, or run forkdesk up again. This page goes on by itself.";

/** @param {HTMLFormElement} form Returns the set-up page as it is now. */
async function lookAt(form) {
  const { html } = await read("/ui/view", { path: "/setup", query: { id: new FormData(form).get("setup") } });
  return String(html);
}

/** @param {HTMLFormElement} form Whether its `up` still waits for the choices. */
export async function isOnOffer(form) {
  return (await lookAt(form)).includes('name="setup"');
}

/**
 * A page that is opened while the desk restarts is the browser's own error page, which never mends itself.
 * @param {HTMLFormElement} form
 */
export async function outwaitRestart(form) {
  if (!new FormData(form).has("keep_running")) return;
  // It leaves the form, which a redraw may take away.
  const dialog = /** @type {HTMLDialogElement} */ (document.body.appendChild(find("#restart", form)));
  dialog.addEventListener("cancel", (event) => event.preventDefault());
  dialog.showModal();
  const deadline = performance.now() + RESTART_MS;
  for (;;) {
    const page = await lookAt(form).catch((error) => (isSignedOut(error) ? "" : null));
    const isOverdue = performance.now() > deadline;
    if (page !== null && (isOverdue || !page.includes("data-restarting"))) return;
    if (isOverdue) setText(find("p", dialog), OVERDUE);
    await sleep(LOOK_EVERY_MS);
  }
}

/** @param {HTMLFormElement} form What is ticked, as the set-up page takes it in its address. */
export function ticksOf(form) {
  const fields = new FormData(form);
  return [
    ...fields.getAll("harnesses"),
    ...["practice", "pack", "keep_running", "phone"].filter((it) => fields.has(it)),
  ];
}

/** @param {HTMLFormElement} form Lets the terminal stop waiting. */
export async function skip(form) {
  const choices = { harnesses: [], keep_running: false, practice: false };
  await act("setup.choose", { id: new FormData(form).get("setup"), choices });
  return "/";
}

/**
 * Each new agent and the pack take a signature of their own. Returns where to go next.
 * @param {HTMLFormElement} form
 */
export async function setUp(form) {
  const fields = new FormData(form);
  for (const box of findAll("[data-agent]:checked", form)) {
    await act("agent.add", JSON.parse(box.dataset.agent ?? ""));
    // If a later step fails, the next try must not add it again.
    delete box.dataset.agent;
  }
  for (const box of findAll("[name=pack]:checked:enabled", form)) {
    await act("standing.add", { scope: JSON.parse(String(fields.get("pack"))) });
    box.toggleAttribute("disabled", true);
  }
  const choices = {
    harnesses: fields.getAll("harnesses"),
    keep_running: fields.has("keep_running"),
    practice: fields.has("practice"),
  };
  await act("setup.choose", { id: fields.get("setup"), choices });
  return fields.has("phone") ? "/remote" : "/";
}
