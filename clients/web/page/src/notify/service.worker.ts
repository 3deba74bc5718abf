/** The service worker. It caches the page's core files, so that the installed app opens while the server is
 * unreachable, and it handles clicks on notifications. */

interface ExtendableEvent extends Event {
  waitUntil(work: Promise<unknown>): void;
}

/** The part of ServiceWorkerGlobalScope that is used here. Its standard types clash with those of the DOM. */
interface Scope {
  clients: {
    matchAll(options: { type: "window"; includeUncontrolled: true }): Promise<{ focus(): Promise<unknown>; postMessage(data: unknown): void }[]>;
    openWindow(url: string): Promise<unknown>;
  };
  skipWaiting(): Promise<void>;
  addEventListener(type: "install" | "activate", handle: (event: ExtendableEvent) => void): void;
  addEventListener(type: "notificationclick", handle: (event: ExtendableEvent & { notification: Notification }) => void): void;
  addEventListener(type: "fetch", handle: (event: ExtendableEvent & { request: Request; respondWith(response: Promise<Response>): void }) => void): void;
}

/** The files that the page starts with, from build.js. Their names change with their content, which replaces this
 * worker. */
declare const CORE_FILES: string[];

const scope = globalThis as unknown as Scope;

async function cacheCoreFiles(): Promise<void> {
  await caches.delete("shell");
  await (await caches.open("shell")).addAll(CORE_FILES);
  await scope.skipWaiting();
}

async function fetchOrCached(request: Request, cachedPath: string): Promise<Response> {
  try {
    return await fetch(request);
  } catch {
    return (await caches.match(cachedPath, { ignoreVary: true })) ?? Response.error();
  }
}

async function showTerminal(data: unknown): Promise<unknown> {
  const [page] = await scope.clients.matchAll({ type: "window", includeUncontrolled: true });
  page?.postMessage(data);
  return page ? page.focus() : scope.clients.openWindow("/");
}

scope.addEventListener("install", (event) => event.waitUntil(cacheCoreFiles()));
scope.addEventListener("fetch", (event) => {
  const { pathname, search } = new URL(event.request.url);
  const cachedPath = pathname === "/" ? "/index.html" : pathname;
  if (!search && CORE_FILES.includes(cachedPath)) event.respondWith(fetchOrCached(event.request, cachedPath));
});
scope.addEventListener("notificationclick", (event) => {
  event.notification.close();
  event.waitUntil(showTerminal(event.notification.data));
});

export {};
