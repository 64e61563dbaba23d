/** Lets a human attach files to an answer or an instruction: picked, photographed, pasted or dropped. */

import { answerIn } from "./answers.js";
import { announce, find, findAll, on } from "./dom.js";
import { fileRow, paintList, uploadRow } from "./enclosed.js";
import { keep } from "./files.js";
import { tell } from "./forms.js";
import { Upload, whatHoldsUp } from "./upload.js";

/** @typedef {import("./files.js").Attachment} Attachment */

/**
 * What files are attached to.
 * @typedef {object} Holder
 * @property {Attachment[]} files
 * @property {Upload[]} uploads The files that have not reached the desk.
 * @property {(options?: {isAskedFor?: boolean}) => void} paint
 */

/** Its files are in a field, so that they are kept and sent as its text is. @type {Holder} */
const instruction = {
  get files() {
    return JSON.parse(instructionField()?.value || "[]");
  },
  set files(files) {
    const field = instructionField();
    if (field) field.value = files.length > 0 ? JSON.stringify(files) : "";
    field?.dispatchEvent(new Event("input", { bubbles: true }));
  },
  uploads: [],
  paint() {
    const list = document.getElementById("instruction-enclosed");
    if (list)
      paintList(list, [this.files, this.uploads], () => [
        ...this.files.map((file) => fileRow(file, false)),
        ...this.uploads.map(uploadRow),
      ]);
  },
};

function instructionField() {
  return /** @type {HTMLInputElement | null} */ (document.getElementById("instruction-files"));
}

/** @param {Element | null} element @returns {Holder | undefined} */
function holderAt(element) {
  if (element?.closest("#tell")) return instruction;
  const answer = answerIn(element);
  return answer?.takesExtras ? answer : undefined;
}

/**
 * Every pasted screenshot has the same name.
 * @param {string} name
 * @param {string[]} taken
 */
function freeName(name, taken) {
  let free = name;
  for (let number = 2; taken.includes(free); number++) free = name.replace(/(\.[^.]*)?$/, `-${number}$1`);
  return free;
}

/**
 * @param {Holder} holder
 * @param {File} file
 */
function attach(holder, file) {
  const taken = ["context", "action", ...[...holder.files, ...holder.uploads].map(({ name }) => name)];
  // A screenshot's name may have a narrow space in it, which a name at the desk may not.
  const name = freeName(
    file.name
      .replace(/[\p{C}\p{Z}]/gu, " ")
      .slice(-150)
      .trim() || "file",
    taken,
  );
  const upload = new Upload(file, name);
  holder.uploads = [...holder.uploads, upload];
  return send(holder, upload);
}

/**
 * @param {Holder} holder
 * @param {Upload} upload
 */
async function send(holder, upload) {
  const sending = upload.send();
  holder.paint({ isAskedFor: true });
  const sent = await sending;
  if (sent) {
    keep(sent.hash, upload.file);
    holder.uploads = holder.uploads.filter((other) => other !== upload);
    holder.files = [...holder.files, sent];
  }
  if (sent || holder.uploads.includes(upload)) announce(`${upload.name}: ${upload.problem || "attached."}`);
  holder.paint();
}

/**
 * @param {Event} event
 * @param {FileList | null | undefined} files
 */
function take(event, files) {
  const holder = holderAt(event.target instanceof Element ? event.target : null);
  if (!holder || !files?.length) return;
  event.preventDefault();
  for (const file of files) void attach(holder, file);
}

export function start() {
  on("click", "[data-attach]", (button) => /** @type {HTMLElement} */ (button.nextElementSibling).click());
  on("change", "[data-attach] + input", (/** @type {HTMLInputElement} */ picker, event) => {
    take(event, picker.files);
    picker.value = "";
  });
  document.addEventListener("paste", (event) => {
    // A spreadsheet copies its cells as a text and as a picture, and the text is what is meant.
    if (!event.clipboardData?.types.includes("text/html") || !event.clipboardData.getData("text/plain"))
      take(event, event.clipboardData?.files);
  });
  // A file that misses its card must not replace the page.
  for (const type of /** @type {const} */ (["dragover", "drop"])) {
    document.addEventListener(type, (event) => event.dataTransfer?.types.includes("Files") && event.preventDefault());
  }
  document.addEventListener("drop", (event) => take(event, event.dataTransfer?.files));
  on("click", "[data-detach]", (button) => {
    const holder = holderAt(button);
    if (!holder) return;
    const upload = holder.uploads.find(({ name }) => name === button.dataset.detach);
    upload?.cancel();
    holder.uploads = holder.uploads.filter((other) => other !== upload);
    holder.files = holder.files.filter(({ name }) => name !== button.dataset.detach);
    holder.paint({ isAskedFor: true });
  });
  on("click", "[data-retry]", (button) => {
    const holder = holderAt(button);
    const upload = holder?.uploads.find(({ name }) => name === button.dataset.retry);
    if (holder && upload) void send(holder, upload);
  });
  document.addEventListener(
    "submit",
    (event) => {
      const problem = whatHoldsUp(instruction.uploads);
      if (!problem || !findAll("#tell").includes(/** @type {HTMLElement} */ (event.target))) return;
      event.preventDefault();
      event.stopPropagation();
      tell(problem, true);
    },
    { capture: true },
  );
  document.addEventListener("drawn", () => instruction.paint());
  addEventListener(
    "beforeunload",
    (event) => find("#view").querySelector(".enclosed .sending") && event.preventDefault(),
  );
}
