/** The focused terminal of each host: the one that the user last chose or typed in. */
import { batch, computed, signal } from "@preact/signals";
import type { Host } from "./host";
import { currentHost, selectHost } from "./hosts";
import { preference } from "./preferences";

const focusedIds = preference<Record<string, string | undefined>>("focus", {});

export const focusedTerminal = computed(() =>
  currentHost.value.terminals.value.get(focusedIds.value[currentHost.value.alias] ?? ""),
);
export const focusedId = computed(() => focusedTerminal.value?.id);

/** A new object for each focusTerminal(). The canvas then brings that terminal into view, and its pane takes the
 * keyboard. */
export const focusRequest = signal<{ id: string } | undefined>(undefined);

/** Record which terminal is focused, without moving the view or the keyboard. */
export function rememberFocus(host: Host, id: string | undefined): void {
  if (focusedIds.peek()[host.alias] !== id) focusedIds.value = { ...focusedIds.peek(), [host.alias]: id };
}

/** Go to a terminal, on whichever host. It need not have been listed yet. */
export function focusTerminal(host: Host, id: string): void {
  batch(() => {
    selectHost(host);
    rememberFocus(host, id);
    focusRequest.value = { id };
  });
}
