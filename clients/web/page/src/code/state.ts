/** What the Code tab shows. The tab itself is loaded only when it is opened. */
import { signal } from "@preact/signals";
import type { Host } from "../state/host";
import { isPanelOpen, panelTab } from "../state/panel";
import type { DiffMode } from "./data/checkout";

export interface Place {
  path: string;
  line?: number;
  lastLine?: number;
}

export interface Browsing {
  mode: "files" | DiffMode;
  place?: Place;
}

const browsings = signal<Partial<Record<string, Browsing>>>({});

export const browsingOf = (host: Host, root: string): Browsing => browsings.value[`${host.alias}:${root}`] ?? { mode: "files" };

export function setBrowsing(host: Host, root: string, browsing: Browsing): void {
  browsings.value = { ...browsings.peek(), [`${host.alias}:${root}`]: browsing };
}

export function showFile(host: Host, root: string, place: Place): void {
  setBrowsing(host, root, { mode: "files", place });
  panelTab.value = "code";
  isPanelOpen.value = true;
}
