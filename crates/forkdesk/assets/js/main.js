import * as answers from "./answers.js";
import * as keyboard from "./keyboard.js";
import * as live from "./live.js";
import * as manage from "./manage.js";
import * as presenter from "./presenter.js";

for (const part of [answers, presenter, keyboard, manage]) part.start();
await live.start();

// The link's target did not exist when the browser looked for it.
document.getElementById(location.hash.slice(1))?.scrollIntoView();
