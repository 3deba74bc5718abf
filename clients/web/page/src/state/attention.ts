/** The agents on every host that want a person. */
import { computed } from "@preact/signals";
import type { Host } from "./host";
import { hosts } from "./hosts";
import type { Terminal } from "./terminal";

interface Placed {
  host: Host;
  terminal: Terminal;
}

function longestFirst(kind: "awaiting" | "finished"): Placed[] {
  return hosts.value
    .flatMap((host) => host[kind].value.map((terminal) => ({ host, terminal })))
    .sort((a, b) => (a.terminal.since ?? 0) - (b.terminal.since ?? 0));
}

export const blocked = computed(() => longestFirst("awaiting"));
/** The blocked ones, and then those that have finished unseen. */
export const wanting = computed(() => [...blocked.value, ...longestFirst("finished")]);
