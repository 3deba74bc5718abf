/** Notifies of a terminal that needs attention while nobody views it: by a toast, or by the system if the page is not
 * in front. */
import { computed, effect } from "@preact/signals";
import type { Attention } from "kolu:verbs";
import { focusTerminal } from "../state/focus";
import type { Host } from "../state/host";
import { agentsToReview, hosts } from "../state/hosts";
import { preference } from "../state/preferences";
import { type Terminal, titleOf } from "../state/terminal";
import { toast } from "../ui/Toast";
import { isPageActive, viewedId } from "./mark-seen";

export const notifies = preference("notifications", false);

const isPermitted = (): boolean => "Notification" in globalThis && Notification.permission === "granted";

/** Absent unless the page is served securely. Phones show notifications only through a service worker. */
const worker = "serviceWorker" in navigator
  ? navigator.serviceWorker.register("/service.worker.js").then(() => navigator.serviceWorker.ready).catch(() => undefined)
  : undefined;

export async function toggleNotifications(): Promise<void> {
  if (!notifies.peek() && "Notification" in globalThis) await Notification.requestPermission();
  notifies.value = !notifies.peek() && isPermitted();
  if (isPermitted()) return;
  const detail = "Allow them in the site's settings. On an iPhone or iPad, first add kolu to the Home Screen.";
  toast("This browser does not permit notifications", { tone: "warning", detail });
}

function show(alias: string, id: string): void {
  const host = hosts.peek().find((each) => each.alias === alias);
  if (host) focusTerminal(host, id);
}

/** Closes a notification. The terminal's next one has the same tag, so it must wait for this, or it would be closed
 * too. */
type Withdraw = () => void | Promise<void>;

async function showBySystem(title: string, body: string | undefined, alias: string, id: string): Promise<Withdraw> {
  const [registration, options] = [await worker, { body, tag: id, icon: "/icon-192.png", data: { alias, id } }];
  if (registration) {
    await registration.showNotification(title, options);
    return async () => (await registration.getNotifications({ tag: id })).forEach((each) => each.close());
  }
  const shown = new Notification(title, options);
  shown.onclick = () => {
    focus();
    show(alias, id);
  };
  return () => shown.close();
}

const NEWS: Record<Attention["reason"], string> = {
  question: "needs you",
  finished: "has finished",
  failed: "has failed",
  limited: "is rate limited",
  crashed: "has crashed",
  "cut-off": "was cut off",
};

async function announce(host: Host, terminal: Terminal, { reason, detail }: Attention): Promise<Withdraw> {
  const { id } = terminal;
  const title = `${titleOf(terminal)}${host.alias && ` on ${host.alias}`} ${NEWS[reason]}`;
  const tone = reason === "finished" ? "success" : "warning";
  if (!isPageActive.peek() && notifies.peek() && isPermitted()) return showBySystem(title, detail, host.alias, id);
  return toast(title, { key: id, detail, tone, action: { label: "Show", run: () => show(host.alias, id) } });
}

function follow(host: Host): void {
  const announced = new Map<string, Promise<Withdraw | undefined>>();
  host.listen((now, before) => {
    const id = (now ?? before)?.id ?? "";
    if (now?.unread === before?.unread && now?.attention?.since === before?.attention?.since) return;
    const news = now?.unread && id !== viewedId.peek() && now.attention;
    const withdrawn = Promise.resolve(announced.get(id)).then((withdraw) => withdraw?.()).catch(() => undefined);
    announced.set(id, withdrawn.then(() => (news ? announce(host, now, news) : undefined)).catch(() => undefined));
    if (!now) announced.delete(id);
  });
}

export function startNotifying(): void {
  const followed = new WeakSet<Host>();
  const count = computed(() => agentsToReview.value.length);
  effect(() => {
    for (const host of hosts.value.filter((each) => !followed.has(each))) {
      followed.add(host);
      follow(host);
    }
  });
  effect(() => {
    document.title = count.value ? `(${count.value}) kolu` : "kolu";
    if ("setAppBadge" in navigator) navigator.setAppBadge(count.value).catch(() => undefined);
  });
  if (worker) navigator.serviceWorker.onmessage = ({ data }: MessageEvent<{ alias: string; id: string }>) => show(data.alias, data.id);
}
