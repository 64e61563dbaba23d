/** Signs what the human has ticked for `forkdesk up`, whether on the page that claims the desk or on its own. */

import { act } from "./api.js";
import { findAll } from "./dom.js";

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
