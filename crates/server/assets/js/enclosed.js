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
 * @param {import("./files.js").Attachment} file
 * @param {boolean} isLocked
 */
export function fileRow(file, isLocked) {
  const thumbnail = make("button", { type: "button", className: "thumbnail", disabled: true, ariaHidden: "true" });
  if (file.width) {
    const image = make("img", { alt: `Enlarge ${file.name}` });
    showImage(image, file.hash).catch(() => {});
    Object.assign(thumbnail, { disabled: false, ariaHidden: null, onclick: () => enlarge(file) }).append(image);
  }
  const remove = Object.assign(fileButton("Remove", "detach", file.name), { disabled: isLocked });
  return make("li", {}, thumbnail, make("bdi", {}, file.name), remove);
}

/** @param {import("./upload.js").Upload} upload */
export function uploadRow({ name, problem, bar, isTooLarge }) {
  const state = problem ? make("span", { className: "problem" }, problem) : bar;
  const retry = problem && !isTooLarge ? [fileButton("Retry", "retry", name)] : [];
  const remove = fileButton(problem ? "Remove" : "Cancel", "detach", name);
  return make("li", { className: "sending" }, make("div", {}, make("bdi", {}, name), state), ...retry, remove);
}

/**
 * @param {string} label
 * @param {"detach" | "retry"} action
 * @param {string} name The file's.
 */
function fileButton(label, action, name) {
  const button = make("button", { type: "button", className: "quiet", ariaLabel: `${label} ${name}` }, label);
  button.dataset[action] = name;
  return button;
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
