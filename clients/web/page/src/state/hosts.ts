/** The hosts on the server's list, each with a connection, and the host that is shown. */
import { computed, effect, signal } from "@preact/signals";
import { toast } from "../ui/Toast";
import { request } from "../wire/login";
import { Host, type HostedTerminal } from "./host";
import { preference } from "./preferences";

interface Listing {
  local: string;
  hosts: string[];
  build: string;
  warning?: string;
}

const localName = signal("");
export const localHost = new Host("", () => localName.value || "This machine");
/** The local host is first. */
export const hosts = signal<readonly Host[]>([localHost]);

const chosenAlias = preference("host", "");
export const currentHost = computed(() => hosts.value.find((host) => host.alias === chosenAlias.value) ?? localHost);

/** False while the chosen host may still be missing from `hosts`. No other host must be shown in its place. */
export const hostsAreKnown = computed(() => !chosenAlias.value || localName.value !== "");

function longestFirst(kind: "awaiting" | "finished"): HostedTerminal[] {
  return hosts.value
    .flatMap((host) => host[kind].value.map((terminal) => ({ host, terminal })))
    .sort((a, b) => (a.terminal.attention?.since ?? 0) - (b.terminal.attention?.since ?? 0));
}

/** The agents on all hosts that are blocked on a person, or in trouble. */
export const blockedAgents = computed(() => longestFirst("awaiting"));
/** The blocked agents, and then those that have finished unseen. */
export const agentsToReview = computed(() => [...blockedAgents.value, ...longestFirst("finished")]);

export function selectHost(host: Host): void {
  chosenAlias.value = host.alias;
}

let firstBuild: string | undefined;

async function refreshHosts(): Promise<void> {
  const listed = (await (await request("GET", "/hosts")).json()) as Listing;
  const known = hosts.peek();
  localName.value = listed.local;
  if (listed.warning) toast("The list of hosts cannot be read", { tone: "warning", detail: listed.warning });
  if (listed.build !== (firstBuild ??= listed.build)) {
    toast("kolu has been upgraded", { sticky: true, action: { label: "Reload", run: () => location.reload() } });
  }
  for (const host of known) if (host !== localHost && !listed.hosts.includes(host.alias)) host.padi.close();
  hosts.value = [
    localHost,
    ...listed.hosts.map((alias) => known.find((host) => host.alias === alias) ?? new Host(alias, () => alias)),
  ];
}

/** addHost and removeHost throw an Error whose message can be shown. */
export async function addHost(alias: string): Promise<void> {
  await request("PUT", `/hosts/${encodeURIComponent(alias)}`);
  await refreshHosts();
  chosenAlias.value = alias;
}

export async function removeHost(host: Host): Promise<void> {
  await request("DELETE", `/hosts/${encodeURIComponent(host.alias)}`);
  await refreshHosts();
}

const refreshQuietly = (): void => void refreshHosts().catch(() => undefined);

// Reload the list when the local connection changes state, and after each failed retry: the other hosts may be reachable
// while this machine's padi is not.
const linkEvent = computed(() => {
  const health = localHost.padi.health.value;
  return health.state === "down" ? health : health.state;
});
effect(() => {
  void linkEvent.value;
  refreshQuietly();
});

addEventListener("focus", refreshQuietly);
document.addEventListener("visibilitychange", () => {
  if (document.hidden) return;
  refreshQuietly();
  for (const host of hosts.peek()) void host.padi.probe();
});
