/** The presenter follows the fork in view, and its mood follows what is being done to it. */

import { allAnswers, answerIn } from "./answers.js";
import { find, findAll, setText } from "./dom.js";
import { state } from "./live.js";
import { CARD_OR_GAP } from "./steady.js";

const LINES = {
  idle: "All quiet.",
  neutral: "Ready when you are.",
  thinking: "Take your time with this one.",
  happy: "That is the one they recommended.",
  surprised: "Not what they expected. Your call!",
  note: "Your words go exactly as you write them.",
  determined: "Signed with your key.",
  triumph: "Every fork is answered.",
  concerned: "Something did not go through. Your drafts are kept.",
};
const TRIUMPH_MS = 8000;
// Less of a card than this is not enough for the keyboard to act on it.
const GLIMPSE_PX = 60;

const booth = find("#booth");
let lastRuledAt = Number.NEGATIVE_INFINITY;

/**
 * The card that has focus if it is in sight, and else the one a third of the way down the screen. A gap counts, so that
 * keys meant for a card that has just left do not fall on its neighbour.
 */
export function cardInView() {
  const focused = document.activeElement?.closest(CARD_OR_GAP);
  const box = focused?.getBoundingClientRect();
  if (focused && box && box.bottom > GLIMPSE_PX && box.top < innerHeight - GLIMPSE_PX)
    return /** @type {HTMLElement} */ (focused);
  const card = findAll(CARD_OR_GAP).find((card) => card.getBoundingClientRect().bottom > innerHeight / 3);
  return card && card.getBoundingClientRect().top < innerHeight ? card : undefined;
}

/**
 * @param {HTMLElement | undefined} card
 * @returns {keyof typeof LINES}
 */
function moodFor(card) {
  const answer = answerIn(card);
  if (state.isOffline || answer?.problem || allAnswers().some((any) => any.kept.saveFailed)) return "concerned";
  if (allAnswers().some((any) => any.stage === "signed" || any.stage === "sending")) return "determined";
  if (answer?.wordsField === document.activeElement) return "note";
  if (answer?.choices.length && answer.facts.recommended) {
    return answer.choices.includes(answer.facts.recommended) ? "happy" : "surprised";
  }
  if (state.waiting === 0 && performance.now() - lastRuledAt < TRIUMPH_MS) return "triumph";
  if (answer?.facts.open) return answer.choices.length ? "neutral" : "thinking";
  return state.waiting + state.sessions === 0 && !card ? "idle" : "neutral";
}

/** @type {Map<string, HTMLImageElement[]>} */
const preloaded = new Map();

function paint() {
  const card = cardInView();
  const mood = moodFor(card);
  const described = card?.dataset.presenter ?? findAll("[data-presents]")[0]?.dataset.presents;
  /** @type {{name: string, tint: string, art: string, persona: {page: string, pose: string | null, lighting: string | null} | null}} */
  const { name, tint, art, persona } = JSON.parse(described ?? booth.dataset.presenter ?? "");
  // The presenter must be able to look concerned when the desk is gone.
  if (!preloaded.has(art) && !state.isOffline) {
    const images = Object.keys(LINES).map((each) => Object.assign(new Image(), { src: `${art}/${each}` }));
    preloaded.set(art, images);
  }
  const portrait = /** @type {HTMLImageElement} */ (find("img", booth));
  const wanted = `${art}/${mood}`;
  const isAtHand = preloaded.get(art)?.some((image) => image.getAttribute("src") === wanted && image.naturalWidth > 0);
  if (portrait.getAttribute("src") !== wanted && (isAtHand || !state.isOffline)) portrait.src = wanted;
  Object.assign(booth.dataset, { mood, pose: persona?.pose ?? "", lighting: persona?.lighting ?? "" });
  if (persona) find("#presenter-name").setAttribute("href", persona.page);
  else find("#presenter-name").removeAttribute("href");
  booth.style.setProperty("--tint", tint);
  setText(find("#presenter-name"), name);
  setText(find("#presenter-line"), LINES[mood]);
  for (const each of findAll("article.fork")) each.classList.toggle("in-view", each === card);
}

let isPlanned = false;

function paintSoon() {
  if (isPlanned) return;
  isPlanned = true;
  requestAnimationFrame(() => {
    isPlanned = false;
    paint();
  });
}

export function start() {
  for (const type of ["drawn", "answering", "focusin", "focusout", "scroll"])
    document.addEventListener(type, paintSoon);
  document.addEventListener("ruled", () => {
    lastRuledAt = performance.now();
    setTimeout(paintSoon, TRIUMPH_MS);
  });
}
