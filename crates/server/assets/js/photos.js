/** Fetches a persona's photos, which take a sign-in that an <img> cannot send. */

import { read } from "./api.js";
import { findAll } from "./dom.js";
import { decode } from "./keys.js";

/** @param {HTMLImageElement} image */
async function show(image) {
  const { photo } = image.dataset;
  delete image.dataset.photo;
  const { asset, data } = await read("/v1/asset.get", { id: photo });
  image.src = URL.createObjectURL(new Blob([decode(data)], { type: asset.provenance.media_type }));
}

export function start() {
  document.addEventListener("drawn", () => {
    for (const image of /** @type {HTMLImageElement[]} */ (findAll("img[data-photo]")))
      show(image).catch(() => (image.alt = "This photo cannot be shown."));
  });
}
