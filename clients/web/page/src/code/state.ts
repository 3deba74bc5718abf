/** What the Code tab shows. The tab itself is loaded only when it is opened. */
import { batch, signal } from "@preact/signals";
import { focusTerminal } from "../state/focus";
import type { Host } from "../state/host";
import { preference } from "../state/preferences";
import type { DiffMode } from "../wire/shapes";

export interface Place {
  path: string;
  line?: number;
  lastLine?: number;
}

export interface Reading {
  mode: "files" | DiffMode;
  place?: Place;
}

export const isPanelOpen = preference("panel", false);

export const panelTab = preference<"code" | "brain">("panelTab", "code");

/** Set while the brain's panel has been asked for, and has yet to take the keyboard. */
export const wantsBrain = signal(false);

const readings = signal<Partial<Record<string, Reading>>>({});

export const readingOf = (host: Host, root: string): Reading => readings.value[`${host.alias}:${root}`] ?? { mode: "files" };

export function setReading(host: Host, root: string, reading: Reading): void {
  readings.value = { ...readings.peek(), [`${host.alias}:${root}`]: reading };
}

export function showFile(host: Host, root: string, place: Place): void {
  setReading(host, root, { mode: "files", place });
  panelTab.value = "code";
  isPanelOpen.value = true;
}

/** That of a terminal. */
export function showPanel(host: Host, id: string, tab: typeof panelTab.value): void {
  batch(() => {
    focusTerminal(host, id);
    panelTab.value = tab;
    wantsBrain.value = tab === "brain";
    isPanelOpen.value = true;
  });
}
