/** Lets a human attach files to an answer or an instruction: picked, photographed, pasted or dropped. */

import { answerIn } from "./answers.js";
import { read, Unreachable } from "./api.js";
import { announce, find, findAll, messageOf, on, sleep } from "./dom.js";
import { fileRow, paintList } from "./enclosed.js";
import { keep } from "./files.js";
import { tell } from "./forms.js";

const FILE_BYTES = 20 * 1024 * 1024;
const TRIES = 4;
const RETRY_MS = 2000;

/** @typedef {import("./files.js").Attachment} Attachment */

/**
 * What files are attached to.
 * @typedef {object} Holder
 * @property {Attachment[]} files
 * @property {string[]} uploads The names of the files that are on their way to the desk.
 * @property {(problem: string) => void} refuse
 */

/** Its files are in a field, so that they are kept and sent as its text is. @type {Holder & {paint(): void}} */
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
  refuse: (problem) => tell(problem, true),
  paint() {
    const list = document.getElementById("instruction-enclosed");
    if (list)
      paintList(list, [this.files, this.uploads], () =>
        [...this.files, ...this.uploads].map((file) => fileRow(file, false)),
      );
  },
};

function instructionField() {
  return /** @type {HTMLInputElement | null} */ (document.getElementById("instruction-files"));
}

/** @param {Element | null} element @returns {(Holder & {paint(options?: {isAskedFor?: boolean}): void}) | undefined} */
function holderAt(element) {
  if (element?.closest("#tell")) return instruction;
  const answer = answerIn(element);
  return answer?.takesExtras ? answer : undefined;
}

/** @param {File} file @returns {Promise<string>} */
function base64Of(file) {
  return new Promise((resolve, reject) => {
    const reader = new FileReader();
    reader.onload = () => resolve(String(reader.result).replace(/^.*,|^data:$/, ""));
    reader.onerror = () => reject(new Error("It cannot be read."));
    reader.readAsDataURL(file);
  });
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
 * @param {File} file
 * @param {string} name
 * @returns {Promise<Attachment>}
 */
async function upload(file, name) {
  if (file.size > FILE_BYTES) throw new Error("It is over the limit of 20 MB for one file.");
  const attachment = { name, media_type: file.type, data: await base64Of(file) };
  for (let tries = 1; ; tries++) {
    try {
      return (await read("/v1/attachment.upload", { attachment })).attachment;
    } catch (error) {
      if (!(error instanceof Unreachable) || tries === TRIES) throw error;
      await sleep(RETRY_MS);
    }
  }
}

/**
 * @param {NonNullable<ReturnType<typeof holderAt>>} holder
 * @param {File} file
 */
async function attach(holder, file) {
  const taken = ["context", "action", ...holder.files.map(({ name }) => name), ...holder.uploads];
  // A screenshot's name may have a narrow space in it, which a name at the desk may not.
  const name = freeName(
    file.name
      .replace(/[\p{C}\p{Z}]/gu, " ")
      .slice(-150)
      .trim() || "file",
    taken,
  );
  holder.uploads = [...holder.uploads, name];
  holder.paint({ isAskedFor: true });
  const outcome = await upload(file, name).catch((error) => `${name} is not attached. ${messageOf(error)}`);
  holder.uploads = holder.uploads.filter((other) => other !== name);
  if (typeof outcome === "string") holder.refuse(outcome);
  else {
    keep(outcome.hash, file);
    holder.files = [...holder.files, outcome];
    announce(`${name} is attached.`);
  }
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
    if (holder) holder.files = holder.files.filter(({ name }) => name !== button.dataset.detach);
    holder?.paint({ isAskedFor: true });
  });
  document.addEventListener(
    "submit",
    (event) => {
      if (instruction.uploads.length === 0 || !findAll("#tell").includes(/** @type {HTMLElement} */ (event.target)))
        return;
      event.preventDefault();
      event.stopPropagation();
      instruction.refuse("A file is still on its way. Send this once it has arrived.");
    },
    { capture: true },
  );
  document.addEventListener("drawn", () => instruction.paint());
  addEventListener(
    "beforeunload",
    (event) => find("#view").querySelector(".enclosed .sending") && event.preventDefault(),
  );
}
