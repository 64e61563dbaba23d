/** Has the desk try its public address, and shows what it found. */

import { read } from "./api.js";
import { find, findAll, messageOf, on, setText } from "./dom.js";

/** @type {WeakSet<HTMLElement>} */
const checked = new WeakSet();

/** @param {HTMLElement} box */
async function check(box) {
  checked.add(box);
  const line = find("p", box);
  line.className = "wide muted";
  setText(line, "Checking the address…");
  const { problem } = await read("/ui/reach", {}).catch((error) => ({ problem: messageOf(error) }));
  line.className = problem ? "wide high" : "wide collected";
  setText(line, problem ?? "The desk answers at that address.");
}

export function start() {
  on("click", ".reach button", (button) => check(button.parentElement ?? button));
  document.addEventListener("drawn", () => {
    for (const box of findAll(".reach")) if (!checked.has(box)) void check(box);
  });
}
