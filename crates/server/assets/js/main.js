import * as answers from "./answers.js";
import * as archive from "./archive.js";
import * as attach from "./attach.js";
import * as comments from "./comments.js";
import * as devices from "./devices.js";
import * as files from "./files.js";
import * as forms from "./forms.js";
import * as highlight from "./highlight.js";
import * as keyboard from "./keyboard.js";
import * as live from "./live.js";
import * as notify from "./notify.js";
import * as photos from "./photos.js";
import * as presence from "./presence.js";
import * as presenter from "./presenter.js";
import * as push from "./push.js";
import * as reach from "./reach.js";
import * as redact from "./redact.js";
import * as rewrite from "./rewrite.js";
import * as triage from "./triage.js";
import * as unsent from "./unsent.js";

for (const part of [answers, unsent, presenter, keyboard, forms, devices, triage, notify, redact, archive, photos])
  part.start();
for (const part of [presence, push, reach, files, attach, comments, highlight, rewrite]) part.start();
await live.start();

// On a phone the menu is one row, and this page's link may be beyond its edge.
const current = /** @type {HTMLElement | null} */ (document.querySelector("nav [aria-current]"));
current?.parentElement?.scrollTo({ left: current.offsetLeft - innerWidth / 2 });

// The link's target did not exist when the browser looked for it.
document.getElementById(location.hash.slice(1))?.scrollIntoView();
