/** Adding a device. */

import { act } from "./api.js";
import { on } from "./dom.js";
import { attempt, showSecret } from "./forms.js";
import { makeInvite } from "./keys.js";

async function addDevice() {
  const invite = await makeInvite();
  await act("key.invite", { public_key: invite.spki });
  const about =
    "Open this link in the other browser within 15 minutes. It works once, and whoever opens it can rule as you, so show it to no agent.";
  showSecret("Add a device", about, `${location.origin}/join#device.${invite.secret}`);
}

export function start() {
  on("click", "#add-device", (button) => attempt(button, addDevice));
}
