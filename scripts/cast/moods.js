// The nine faces, on the Open Peeps canvas. They are drawn here because the stock ones
// scowl where the desk needs "determined" or "thinking", and blur together at 56 px.

export const INK = "#17131f";

/** @param {string} d @param {number} [width] */
const line = (d, width = 13) => `<path d="${d}" stroke-width="${width}"/>`;

/** @param {string} d @param {string} fill */
const shape = (d, fill) => `<path d="${d}" fill="${fill}" stroke="none"/>`;

/** @param {number} x @param {number} y @param {number} rx @param {number} ry @param {string} fill */
const oval = (x, y, rx, ry, fill) =>
  `<ellipse cx="${x}" cy="${y}" rx="${rx}" ry="${ry}" fill="${fill}" stroke="none"/>`;

/** @param {number} x @param {number} y @param {number} size */
const eye = (x, y, size) =>
  oval(x, y, 15 * size, 21 * size, INK) + oval(x + 4 * size, y - 8 * size, 5 * size, 6 * size, "#fff");

/** Open eyes, moved to aim the gaze. */
const eyes = (dx = 0, dy = 0, size = 1) => eye(402 + dx, 370 + dy, size) + eye(511 + dx, 368 + dy, size * 0.94);

/** @param {string} outline @param {string} inside */
const mouth = (outline, inside) => shape(outline, INK) + inside + line(outline, 11);

/** @param {number} x @param {number} y @param {number} r */
const sparkle = (x, y, r) =>
  `<path d="M${x} ${y - r}q0 ${r} ${r} ${r}q${-r} 0 ${-r} ${r}q0 ${-r} ${-r} ${-r}q${r} 0 ${r} ${-r}Z" fill="currentColor" stroke-width="9"/>`;

const TONGUE = "#f2788a";

/** Cheeks and nose, the same in every mood. */
export const BASE =
  `<g opacity=".3">${oval(370, 428, 31, 20, "#f4506a")}${oval(527, 424, 15, 18, "#f4506a")}</g>` +
  line("M470 394q20 10 14 25t-29 4", 11);

/** Round and wide, so that the frames clear the eyes in every mood. */
export const GLASSES =
  `<g stroke="#6a4fb3" stroke-width="9"><circle cx="400" cy="372" r="47"/>` +
  `<ellipse cx="516" cy="369" rx="42" ry="46"/><path d="M447 364q14-11 27-1M353 364l-50-10"/></g>`;

/**
 * A `prop` is drawn in the tint, around the origin, on a badge that carries the mood at
 * phone size.
 * @type {Record<string, {face: string, prop?: string}>}
 */
export const MOODS = {
  idle: {
    face:
      line("M372 334q22-15 48-12M494 320q20-3 37 10", 11) +
      line("M378 374q24 25 48 0M491 372q20 23 40 0") +
      line("M443 472q17 13 34 0"),
    prop: line("M-48-4h44l-44 50h44", 15) + line("M18-46h31l-31 36h31", 13),
  },
  neutral: {
    face: line("M372 324q22-18 50-13M492 309q22-5 40 12", 11) + eyes() + line("M422 464q37 35 74-2"),
  },
  thinking: {
    face: line("M376 322q22-14 48-10M490 298q23-20 43 3", 11) + eyes(11, -13) + line("M455 475q23 5 40-12"),
    prop:
      shape(
        "M-30 20a26 26 0 0 1-6-51a32 32 0 0 1 56-12a27 27 0 0 1 32 39a26 26 0 0 1-38 22a30 30 0 0 1-44 2Z",
        "currentColor",
      ) +
      oval(-24, 47, 11, 11, "currentColor") +
      oval(-47, 58, 6, 6, "currentColor"),
  },
  happy: {
    face:
      line("M371 318q22-20 50-15M492 301q22-5 40 13", 11) +
      eyes(0, -2, 1.06) +
      mouth("M414 455q44 9 88-2q-4 53-43 53t-45-51Z", shape("M432 495q26-26 54-1q-26 22-54 1Z", TONGUE)),
    prop: shape("M0 54C-92-4-38-78 0-28C38-78 92-4 0 54Z", "currentColor"),
  },
  surprised: {
    face:
      line("M372 311q20-28 50-17M491 292q24-11 41 15", 11) +
      eyes(0, -3, 1.3) +
      mouth("M459 456c27 0 27 54 0 54s-27-54 0-54Z", shape("M445 499q14-16 28 0q-14 16-28 0Z", TONGUE)),
    prop: line("M0-48v54", 25) + oval(0, 46, 15, 15, "currentColor"),
  },
  note: {
    face: line("M370 328q22-18 50-13M488 313q22-5 40 12", 11) + eyes(-7, 15, 0.94) + line("M430 472q24 19 50 0"),
    prop: line("M-44 44l8-35 54-54 27 27-54 54ZM4-31l27 27", 13),
  },
  determined: {
    face:
      line("M371 323q25-14 52-3M490 319q20-11 41-2", 14) +
      eye(403, 368, 1.04) +
      line("M532 355l-38 16 39 11") +
      `<path d="M418 461q46 8 86-8q-5 43-43 43q-32 0-43-35Z" fill="#fff" stroke-width="11"/>`,
    prop: line("M-56 22C-14-6 2-58-16-52S-36 28-20 26S6-14 12-6S10 28 24 22s16-18 32-16M-44 52h88", 12),
  },
  triumph: {
    face:
      line("M371 314q22-22 50-16M492 296q22-6 40 14", 11) +
      line("M377 376q25-42 50 0M490 373q21-40 42 0", 14) +
      mouth(
        "M400 449q56 8 112-3q-2 72-54 72t-58-69Z",
        shape("M406 453q50 7 101-3l-4 20q-46 10-92 2Z", "#fff") + shape("M426 507q31-30 63-1q-31 24-63 1Z", TONGUE),
      ),
    prop: sparkle(-14, 12, 46) + sparkle(36, -34, 21),
  },
  concerned: {
    face: line("M371 333q30 0 47-24M494 307q14 21 38 22", 11) + eyes(0, 5, 1.08) + line("M432 485q27-23 54-2"),
    prop: shape("M0-58C18-28 39-8 39 16a39 39 0 0 1-78 0C-39-8-18-28 0-58Z", "currentColor"),
  },
};
