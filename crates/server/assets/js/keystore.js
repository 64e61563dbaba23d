/** Where this browser keeps its device key. IndexedDB can leave a call unanswered, so no wait here is open-ended. */

import { sleep } from "./dom.js";
import { deskId, recall, remember } from "./storage.js";

/** How long each attempt gets before the next one begins. */
const ATTEMPTS_MS = [1500, 4500];
const ASK_AGAIN_MS = 7 * 24 * 3600 * 1000;

export class StorageFailed extends Error {
  constructor() {
    super("This browser's storage, which holds your key, does not answer. Close the desk's other tabs, or restart it.");
  }
}

/**
 * @param {IDBTransactionMode} mode
 * @param {(keys: IDBObjectStore) => IDBRequest} work
 * @param {AbortSignal} abandoned
 * @returns {Promise<any>}
 */
async function attempt(mode, work, abandoned) {
  /** @type {IDBDatabase} */
  const database = await new Promise((resolve, reject) => {
    const opening = indexedDB.open("forkdesk", 1);
    opening.onupgradeneeded = () => opening.result.createObjectStore("keys");
    opening.onerror = () => reject(opening.error);
    opening.onsuccess = () => resolve(opening.result);
  });
  try {
    // A write that began this late could replace a newer key.
    abandoned.throwIfAborted();
    return await new Promise((resolve, reject) => {
      const transaction = database.transaction("keys", mode, { durability: "strict" });
      const request = work(transaction.objectStore("keys"));
      transaction.oncomplete = () => resolve(request.result);
      transaction.onabort = () => reject(transaction.error);
    });
  } finally {
    database.close();
  }
}

/**
 * Takes the first answer. An attempt that is only slow can still give it after the next has begun.
 * @param {IDBTransactionMode} mode
 * @param {(keys: IDBObjectStore) => IDBRequest} work
 */
async function withKeys(mode, work) {
  const over = new AbortController();
  const attempts = [];
  try {
    for (const patience of ATTEMPTS_MS) {
      attempts.push(attempt(mode, work, over.signal).then((result) => ({ result })));
      const answer = await Promise.race([Promise.any(attempts), sleep(patience)]).catch(() => undefined);
      if (answer) return answer.result;
    }
  } finally {
    over.abort();
  }
  const failure = new StorageFailed();
  dispatchEvent(new CustomEvent("stalled-storage", { detail: failure.message }));
  throw failure;
}

/** @returns {Promise<CryptoKeyPair | undefined>} */
export function deviceKey() {
  return withKeys("readonly", (keys) => keys.get(deskId));
}

/** @param {CryptoKeyPair} pair Replaces this browser's key to this desk. */
export async function keepDeviceKey(pair) {
  await withKeys("readwrite", (keys) => keys.put(pair, deskId));
  return pair;
}

/**
 * Asks the browser not to delete the key when it is unused or space is short. Some browsers agree only once a site is
 * in regular use, and some ask the human, so this is repeated weekly.
 */
export function askToPersist() {
  if (Date.now() - (recall("asked to persist") ?? 0) < ASK_AGAIN_MS) return;
  remember("asked to persist", Date.now());
  navigator.storage?.persist?.().catch(() => {});
}
