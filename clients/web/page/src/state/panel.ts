/** The side panel, which shows the code or the brain of the terminal in use. */
import { batch, signal } from "@preact/signals";
import { focusTerminal } from "./focus";
import type { Host } from "./host";
import { preference } from "./preferences";

export const isPanelOpen = preference("panel", false);

export const panelTab = preference<"code" | "brain">("panelTab", "code");

/** Set while the brain's panel has been asked for, and has yet to take the keyboard. */
export const wantsBrain = signal(false);

/** Go to a terminal, and open the panel on it. */
export function showPanel(host: Host, id: string, tab: typeof panelTab.value): void {
  batch(() => {
    focusTerminal(host, id);
    panelTab.value = tab;
    wantsBrain.value = tab === "brain";
    isPanelOpen.value = true;
  });
}
