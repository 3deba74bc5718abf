/** What the side panel shows: its tab, and the Code tab's state for each checkout. */
import { batch, signal } from "@preact/signals";
import type { ArgsOf } from "../wire/rpc-socket";
import { focusTerminal } from "./focus";
import type { Host } from "./host";
import { preference } from "./preferences";

export const isPanelOpen = preference("panel", false);

export const panelTab = preference<"code" | "brain">("panelTab", "code");

/** Set when the Brain tab should take the keyboard, until it has. */
export const shouldFocusBrain = signal(false);

/** Go to a terminal, and open the panel on it. */
export function showPanel(host: Host, id: string, tab: typeof panelTab.value): void {
  batch(() => {
    focusTerminal(host, id);
    panelTab.value = tab;
    shouldFocusBrain.value = tab === "brain";
    isPanelOpen.value = true;
  });
}

export interface FileLocation {
  path: string;
  line?: number;
  lastLine?: number;
}

export interface Browsing {
  mode: "files" | ArgsOf<"git_getStatus">["mode"];
  place?: FileLocation;
}

const browsingByCheckout = signal<Partial<Record<string, Browsing>>>({});

export const browsingOf = (host: Host, root: string): Browsing => browsingByCheckout.value[`${host.alias}:${root}`] ?? { mode: "files" };

export function setBrowsing(host: Host, root: string, browsing: Browsing): void {
  browsingByCheckout.value = { ...browsingByCheckout.peek(), [`${host.alias}:${root}`]: browsing };
}

export function showFile(host: Host, root: string, place: FileLocation): void {
  setBrowsing(host, root, { mode: "files", place });
  panelTab.value = "code";
  isPanelOpen.value = true;
}
