/** One file on its way to the desk. If it fails, it stays in its list until the reader retries or removes it. */

import { read, Unreachable } from "./api.js";
import { messageOf, sleep } from "./dom.js";

const FILE_BYTES = 20 * 1024 * 1024;
const TRIES = 4;
const RETRY_MS = 2000;

/** @param {File} file @returns {Promise<string>} */
function base64Of(file) {
  return new Promise((resolve, reject) => {
    const reader = new FileReader();
    reader.onload = () => resolve(String(reader.result).replace(/^.*,|^data:$/, ""));
    reader.onerror = () => reject(new Error("It cannot be read."));
    reader.readAsDataURL(file);
  });
}

export class Upload {
  problem = "";
  /** Outlives the rows that show it, so that progress needs no redrawing. */
  bar = document.createElement("progress");
  #stop = new AbortController();

  /**
   * @param {File} file
   * @param {string} name
   */
  constructor(file, name) {
    this.file = file;
    this.name = name;
    this.bar.ariaLabel = `Sending ${name}`;
  }

  get isTooLarge() {
    return this.file.size > FILE_BYTES;
  }

  /** @returns {Promise<import("./files.js").Attachment | undefined>} Nothing if it failed or was cancelled. */
  async send() {
    this.problem = "";
    this.bar.value = 0;
    try {
      if (this.isTooLarge) throw new Error("It is over the limit of 20 MiB for one file.");
      const sent = await this.#tryAFewTimes();
      return this.#stop.signal.aborted ? undefined : sent;
    } catch (error) {
      this.problem = `Not attached. ${messageOf(error)}`;
    }
  }

  async #tryAFewTimes() {
    const attachment = { name: this.name, media_type: this.file.type, data: await base64Of(this.file) };
    const { signal } = this.#stop;
    const onSent = (/** @type {number} */ bytes) => (this.bar.value = bytes / (attachment.data.length || 1));
    for (let tries = 1; ; tries++) {
      try {
        return (await read("/v1/attachment.upload", { attachment }, signal, { onSent })).attachment;
      } catch (error) {
        if (!(error instanceof Unreachable) || tries === TRIES || signal.aborted) throw error;
        await sleep(RETRY_MS);
      }
    }
  }

  cancel() {
    this.#stop.abort();
  }
}

/**
 * Why what these files go with cannot be signed yet, if it cannot.
 * @param {Upload[]} uploads
 */
export function whatHoldsUp(uploads) {
  if (uploads.some((upload) => upload.problem)) return "A file is not attached. Retry or remove it.";
  return uploads.length > 0 ? "A file is still on its way." : "";
}
