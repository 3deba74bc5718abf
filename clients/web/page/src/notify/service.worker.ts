/** The service worker: it opens the installed app while the server is away, and follows a notification's click.
 * It keeps only the page's own files. */

interface Lasting extends Event {
  waitUntil(work: Promise<unknown>): void;
}

/** The little of ServiceWorkerGlobalScope that is used. Its own types clash with the page's. */
interface Scope {
  clients: {
    matchAll(options: { type: "window"; includeUncontrolled: true }): Promise<{ focus(): Promise<unknown>; postMessage(data: unknown): void }[]>;
    openWindow(url: string): Promise<unknown>;
  };
  skipWaiting(): Promise<void>;
  addEventListener(type: "install" | "activate", handle: (event: Lasting) => void): void;
  addEventListener(type: "notificationclick", handle: (event: Lasting & { notification: Notification }) => void): void;
  addEventListener(type: "fetch", handle: (event: Lasting & { request: Request; respondWith(response: Promise<Response>): void }) => void): void;
}

/** build.js puts in the files that the page starts with. They change with it, and so this worker is replaced. */
declare const SHELL: string[];

const scope = globalThis as unknown as Scope;

async function keepShell(): Promise<void> {
  await caches.delete("shell");
  await (await caches.open("shell")).addAll(SHELL);
  await scope.skipWaiting();
}

async function answer(request: Request, kept: string): Promise<Response> {
  try {
    return await fetch(request);
  } catch {
    return (await caches.match(kept, { ignoreVary: true })) ?? Response.error();
  }
}

async function showTerminal(data: unknown): Promise<unknown> {
  const [page] = await scope.clients.matchAll({ type: "window", includeUncontrolled: true });
  page?.postMessage(data);
  return page ? page.focus() : scope.clients.openWindow("/");
}

scope.addEventListener("install", (event) => event.waitUntil(keepShell()));
scope.addEventListener("fetch", (event) => {
  const { pathname, search } = new URL(event.request.url);
  const kept = pathname === "/" ? "/index.html" : pathname;
  if (!search && SHELL.includes(kept)) event.respondWith(answer(event.request, kept));
});
scope.addEventListener("notificationclick", (event) => {
  event.notification.close();
  event.waitUntil(showTerminal(event.notification.data));
});

export {};
