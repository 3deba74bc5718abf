/** The terminal that has the user's attention, on each host. */
import { batch, computed, signal } from "@preact/signals";
import { emulators } from "../terminal/mounted";
import type { Host } from "./host";
import { currentHost, selectHost } from "./hosts";
import { preference } from "./preferences";

const chosen = preference<Record<string, string | undefined>>("focus", {});

export const focusedTerminal = computed(() =>
  currentHost.value.terminals.value.get(chosen.value[currentHost.value.alias] ?? ""),
);
export const focusedId = computed(() => focusedTerminal.value?.id);

/** Set anew by each focusTerminal(): the canvas brings that terminal into view, and it takes the keyboard. */
export const summons = signal<{ id: string } | undefined>(undefined);

/** Note which terminal is in use, without moving anything. */
export function noteFocus(host: Host, id: string | undefined): void {
  if (chosen.peek()[host.alias] !== id) chosen.value = { ...chosen.peek(), [host.alias]: id };
}

/** Go to a terminal, on whichever host. It need not have been listed yet. */
export function focusTerminal(host: Host, id: string): void {
  batch(() => {
    selectHost(host);
    noteFocus(host, id);
    summons.value = { id };
  });
}

/** Whether the page is visible and its window has the keyboard. */
export const isAttended = signal(!document.hidden && document.hasFocus());
for (const event of ["focus", "blur", "visibilitychange"]) {
  addEventListener(event, () => (isAttended.value = !document.hidden && document.hasFocus()));
}

/** The terminal that a person is looking at now, if any. */
export const watchedId = computed(() =>
  isAttended.value && emulators.value.has(focusedId.value ?? "") ? focusedId.value : undefined,
);
