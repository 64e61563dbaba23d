/**
 * Shows pushes, and opens what they lead to.
 *
 * It handles no fetch and keeps no cache, so no page or queue can come from it stale.
 */

const worker = /** @type {ServiceWorkerGlobalScope} */ (/** @type {unknown} */ (self));

/** @param {PushMessageData | null} data */
async function show(data) {
  // A browser ends the subscription of a worker that shows nothing for a push.
  let message = { title: "forkdesk", body: "Something needs you.", path: "/", waiting: -1 };
  try {
    message = { ...message, ...data?.json() };
  } catch {}
  const { title, body, path, waiting } = message;
  // A later notice about the same thing takes the place of the last, and still sounds.
  const options = { body, tag: path, renotify: true, data: { path }, icon: "/assets/icons/192.png" };
  await worker.registration.showNotification(title, { ...options, badge: "/assets/icons/badge.png" });
  if (waiting >= 0) await worker.navigator.setAppBadge?.(waiting).catch(() => {});
}

/** @param {string} path */
async function visit(path) {
  const url = new URL(path, worker.location.origin);
  if (url.origin !== worker.location.origin) return;
  const windows = await worker.clients.matchAll({ type: "window" });
  const there = windows.find((each) => each.url === url.href);
  if (there) return void (await there.focus());
  // Whatever is typed in a page is kept, so its window can be taken elsewhere.
  const moved = await windows[0]
    ?.focus()
    .then((each) => each.navigate(url))
    .catch(() => null);
  if (!moved) await worker.clients.openWindow(url);
}

worker.addEventListener("install", () => worker.skipWaiting());
worker.addEventListener("activate", (event) => event.waitUntil(worker.clients.claim()));
worker.addEventListener("push", (event) => event.waitUntil(show(event.data)));
worker.addEventListener("notificationclick", (event) => {
  event.notification.close();
  event.waitUntil(visit(event.notification.data?.path ?? "/"));
});
