/** Shows attachments. Each frame has its final size from the start, and is filled once it comes into view. */

import { read } from "./api.js";
import { find, findAll, messageOf, on, setText } from "./dom.js";
import { tell } from "./forms.js";
import { decode } from "./keys.js";

/** How many lines of a text show until the reader asks for all. */
const LINES = 20;
const RETRY_MS = 5000;
const KEPT = 40;

/** @typedef {{name: string, media_type: string, hash: string, size: number, width?: number, height?: number, lines?: number}} Attachment */

/** @type {Map<string, Promise<Blob>>} */
const blobs = new Map();
const zoom = /** @type {HTMLDialogElement} */ (find("#zoom"));

/**
 * A blob never has its sender's type. A browser knows an image by its bytes, and so never takes one for SVG or HTML.
 * @param {BlobPart} bytes
 */
function inert(bytes) {
  return new Blob([bytes], { type: "application/octet-stream" });
}

/**
 * Spares fetching a file that this page has just sent.
 * @param {string} hash
 * @param {Blob} blob
 */
export function keep(hash, blob) {
  blobs.set(hash, Promise.resolve(inert(blob)));
}

/**
 * @param {string} hash
 * @param {(bytes: number) => void} [onReceived]
 */
function fetchBlob(hash, onReceived) {
  if (blobs.size > KEPT) blobs.clear();
  const blob =
    blobs.get(hash) ??
    read("/v1/attachment.get", { hash }, undefined, { onReceived }).then((reply) =>
      inert(decode(reply.attachment.data)),
    );
  blobs.set(hash, blob);
  blob.catch(() => blobs.delete(hash));
  return blob;
}

/**
 * @param {HTMLImageElement} image
 * @param {string} hash
 */
export async function showImage(image, hash) {
  image.src = URL.createObjectURL(await fetchBlob(hash));
  await image.decode().finally(() => URL.revokeObjectURL(image.src));
}

/** @param {Element} part Something in a frame. @returns {Attachment} */
function fileOf(part) {
  return JSON.parse(part.closest("figure")?.dataset.file ?? "");
}

/** @param {HTMLElement} frame */
async function fill(frame) {
  const { hash, width, size } = fileOf(frame);
  const inside = find(".picture, .lines", frame);
  inside.dataset.state ??= "Loading…";
  try {
    if (width) {
      // It travels as base64, which is a third longer.
      await fetchBlob(hash, (bytes) => (inside.dataset.state = `Loading… ${Math.floor((75 * bytes) / size)}%`));
      await showImage(find("img", frame), hash);
    } else inside.innerHTML = (await read("/ui/attachment", { hash })).html;
    delete inside.dataset.state;
    if (!width) frame.classList.toggle("overflows", inside.scrollHeight > inside.clientHeight + 1);
    frame.classList.add("filled");
    document.dispatchEvent(new Event("filled"));
  } catch (error) {
    const isBroken = error instanceof DOMException;
    inside.dataset.state = isBroken ? "This image is damaged, and cannot be shown." : `Not loaded. ${messageOf(error)}`;
    if (!isBroken) setTimeout(() => sight.observe(frame), RETRY_MS);
  }
}

/**
 * Fills the texts of a card that have these names, in view or not. Returns whether they all came.
 * @param {Element} card
 * @param {string[]} names
 */
export async function fillTexts(card, names) {
  await Promise.all(unfilledTexts(card, names).map(fill));
  return unfilledTexts(card, names).length === 0;
}

/**
 * @param {Element} card
 * @param {string[]} names
 */
export function unfilledTexts(card, names) {
  const frames = findAll("figure.file:not(.filled):has([data-on])", card);
  return frames.filter((frame) => names.includes(fileOf(frame).name));
}

const sight = new IntersectionObserver((changes) => {
  for (const { target } of changes.filter((change) => change.isIntersecting)) {
    sight.unobserve(target);
    void fill(/** @type {HTMLElement} */ (target));
  }
});

function frameAll() {
  for (const frame of findAll("figure.file:is(.image, .text):not(.framed)")) {
    const { width, height, lines = 0 } = fileOf(frame);
    frame.classList.add("framed");
    frame.style.setProperty("--lines", String(Math.min(lines, LINES)));
    if (width && height) {
      frame.style.setProperty("--ratio", String(width / height));
      frame.style.setProperty("--width", `${width}px`);
    }
    sight.observe(frame);
  }
}

/** @param {Attachment} file */
export function enlarge({ name, hash }) {
  const image = /** @type {HTMLImageElement} */ (find("img", zoom));
  image.removeAttribute("src");
  image.alt = name;
  setText(find(".file-name", zoom), name);
  setCloser(false);
  zoom.showModal();
  showImage(image, hash).catch(() => (image.alt = "This image cannot be shown."));
}

/**
 * @param {boolean} isCloser
 * @param {MouseEvent} [tap] What is under it stays there.
 */
function setCloser(isCloser, tap) {
  const viewer = find(".viewer", zoom);
  const image = /** @type {HTMLImageElement} */ (find("img", zoom));
  const before = image.getBoundingClientRect();
  const [x, y] = tap ? [tap.clientX, tap.clientY] : [innerWidth / 2, innerHeight / 2];
  const closer = Math.max(image.naturalWidth / devicePixelRatio, 2 * before.width);
  zoom.classList.toggle("closer", isCloser);
  image.style.width = isCloser ? `${closer}px` : "";
  setText(find("#zoom-closer"), isCloser ? "Zoom out" : "Zoom in");
  const after = image.getBoundingClientRect();
  viewer.scrollBy(
    after.left + ((x - before.left) / before.width) * after.width - x,
    after.top + ((y - before.top) / before.height) * after.height - y,
  );
}

/** @param {Attachment} file */
async function download({ name, hash }) {
  const href = URL.createObjectURL(await fetchBlob(hash));
  Object.assign(document.createElement("a"), { href, download: name }).click();
}

export function start() {
  document.addEventListener("drawn", frameAll);
  on("click", ".file .picture", (button) => enlarge(fileOf(button)));
  on("click", "[data-download]", (button) => download(fileOf(button)).catch((error) => tell(messageOf(error), true)));
  on("click", ".file .to-the-end", (button) => {
    const lines = find(".lines", button.closest("figure") ?? button);
    lines.scrollTop = lines.scrollHeight;
  });
  on("click", "#zoom-closer", () => setCloser(!zoom.matches(".closer")));
  on("click", "#zoom img", (_, tap) => setCloser(!zoom.matches(".closer"), /** @type {MouseEvent} */ (tap)));
}
