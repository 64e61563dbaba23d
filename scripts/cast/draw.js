// Writes every portrait to crates/server/assets/cast/<name>/<mood>.svg.

import { mkdirSync, writeFileSync } from "node:fs";
import { createRequire } from "node:module";
import { optimize } from "svgo";
import { BASE, GLASSES, INK, MOODS } from "./moods.js";

/**
 * A node of a DiceBear style. An attribute is a literal or the name of a colour.
 * @typedef {object} Part
 * @property {string} type
 * @property {string} name
 * @property {Record<string, string | {name: string}>} [attributes]
 * @property {Part[]} [children]
 */

/**
 * @typedef {object} Character
 * @property {string} tint
 * @property {string} head An Open Peeps variant.
 * @property {number} zoom As close as the hair allows, so that the face reads on a phone.
 * @property {boolean} [glasses]
 * @property {string} skin
 * @property {string} clothing
 * @property {string} [hair] Only some heads take a colour.
 */

/** @type {Record<string, Character>} */
const CAST = {
  juniper: { tint: "#6fd3c0", head: "bun", zoom: 1, skin: "#f3c29b", clothing: "#fff4e0" },
  marlow: { tint: "#8fb4ff", head: "hatHip", zoom: 1.1, skin: "#dca276", clothing: "#ffd479" },
  odile: {
    tint: "#d3a6ff",
    head: "grayBun",
    zoom: 1.1,
    glasses: true,
    skin: "#fbd6b8",
    clothing: "#6a4fb3",
    hair: "#eceaf4",
  },
  pip: { tint: "#ffd479", head: "buns", zoom: 1.1, skin: "#bd7f55", clothing: "#2fa99a" },
  saffi: { tint: "#ff9eb5", head: "hijab", zoom: 1.2, skin: "#e2ab7f", clothing: "#fff4e0" },
  tamsin: {
    tint: "#a9e08a",
    head: "bangs",
    zoom: 1.2,
    skin: "#ffdcc0",
    clothing: "#2f7d62",
    hair: "#dd6b35",
  },
  wren: { tint: "#7fd8f5", head: "medium1", zoom: 1.2, skin: "#f6cda6", clothing: "#f2705f" },
  zuri: { tint: "#f2b8a0", head: "afro", zoom: 1.1, skin: "#ad7049", clothing: "#fff4e0" },
};

const OUT = new URL("../../crates/server/assets/cast/", import.meta.url);

/**
 * Whole units are a quarter of a pixel in the booth.
 * @type {import("svgo").Config}
 */
const SVGO = {
  multipass: true,
  plugins: [{ name: "preset-default", params: { overrides: { convertPathData: { floatPrecision: 0 } } } }],
};

const peeps = createRequire(import.meta.url)("@dicebear/styles/open-peeps.json");

/**
 * @param {Part[]} parts
 * @param {Record<string, string>} choices The variant of each component, and each colour.
 * @returns {string}
 */
function render(parts, choices) {
  return parts
    .map(({ type, name, attributes = {}, children = [] }) => {
      const attrs = Object.entries(attributes)
        .map(([key, value]) => ` ${key}="${typeof value === "object" ? choices[value.name] : value}"`)
        .join("");
      if (type !== "component") return `<${name}${attrs}>${render(children, choices)}</${name}>`;
      if (!choices[name]) return "";
      return `<g${attrs}>${render(peeps.components[name].variants[choices[name]].elements, choices)}</g>`;
    })
    .join("");
}

/**
 * The disc and its rim keep dark hair apart from the page's dark ground.
 * @param {Character} character
 * @param {{face: string, prop?: string}} mood
 */
function portrait({ tint, head, zoom, glasses, skin, clothing, hair = INK }, { face, prop }) {
  const choices = { head, skin, clothing, headContrast: hair, ink: INK };
  const figure = render(peeps.canvas.elements, choices).replaceAll("#000000", INK);
  const disc = `cx="400" cy="400" r="390"`;
  const badge = prop
    ? `<g transform="translate(680 120) scale(1.1)" stroke="${tint}">
        <circle r="102" fill="#16212c" stroke-width="8"/>${prop.replaceAll("currentColor", tint)}
      </g>`
    : "";
  return `<svg xmlns="http://www.w3.org/2000/svg" viewBox="0 0 800 800" fill="none" stroke-linecap="round" stroke-linejoin="round">
    <clipPath id="disc"><circle ${disc}/></clipPath>
    <circle ${disc} fill="${tint}"/>
    <g clip-path="url(#disc)">
      <g transform="translate(390 640) scale(${zoom}) translate(-386 -588)">
        ${figure}<g stroke="${INK}">${BASE}${glasses ? GLASSES : ""}${face}</g>
      </g>
    </g>
    <circle ${disc} stroke="${tint}" stroke-width="16"/>
    ${badge}
  </svg>`;
}

for (const [name, character] of Object.entries(CAST)) {
  mkdirSync(new URL(name, OUT), { recursive: true });
  for (const [mood, drawing] of Object.entries(MOODS)) {
    const { data } = optimize(portrait(character, drawing), SVGO);
    writeFileSync(new URL(`${name}/${mood}.svg`, OUT), `${data}\n`);
  }
}
