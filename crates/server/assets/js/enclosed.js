/** The list of the comments and files that go with an answer, so that all that would be signed is in sight. */

import { enlarge, showImage } from "./files.js";

/**
 * @template {keyof HTMLElementTagNameMap} T
 * @param {T} tag
 * @param {object} [properties]
 * @param {(Node | string)[]} children
 */
export function make(tag, properties, ...children) {
  const element = Object.assign(document.createElement(tag), properties);
  element.append(...children);
  return element;
}

/**
 * Leaves the list alone unless `state` has changed, so that it keeps its focus.
 * @param {HTMLElement} list
 * @param {unknown} state
 * @param {() => HTMLElement[]} rows
 */
export function paintList(list, state, rows) {
  const painted = JSON.stringify(state);
  if (list.dataset.painted !== painted) list.replaceChildren(...rows());
  list.dataset.painted = painted;
}

/**
 * @param {import("./files.js").Attachment | string} file A name stands for a file that is still on its way.
 * @param {boolean} isLocked
 */
export function fileRow(file, isLocked) {
  const thumbnail = make("button", { type: "button", className: "thumbnail", disabled: true, ariaHidden: "true" });
  const name = make("bdi", {}, typeof file === "string" ? file : file.name);
  const remove = make("button", { type: "button", className: "quiet", disabled: isLocked || typeof file === "string" });
  if (typeof file === "string") {
    remove.append("Sending…");
    return make("li", { className: "sending" }, thumbnail, name, remove);
  }
  if (file.width) {
    const image = make("img", { alt: `Enlarge ${file.name}` });
    showImage(image, file.hash).catch(() => {});
    Object.assign(thumbnail, { disabled: false, ariaHidden: null, onclick: () => enlarge(file) }).append(image);
  }
  Object.assign(remove, { ariaLabel: `Remove ${file.name}` }).append("Remove");
  remove.dataset.detach = file.name;
  return make("li", {}, thumbnail, name, remove);
}

/**
 * @param {import("./comments.js").Comment} comment
 * @param {number} index
 */
export function commentButton({ words }, index) {
  const button = make("button", { type: "button", className: "draft-comment", title: "Edit this comment" }, words);
  button.dataset.comment = String(index);
  return button;
}

/**
 * @param {import("./comments.js").Comment} comment
 * @param {number} index
 */
export function commentRow(comment, index) {
  return make(
    "li",
    { className: "comment" },
    make("q", {}, comment.quote ?? comment.seen),
    commentButton(comment, index),
  );
}
