/** Tracks which terminal the user is looking at, and tells padi, which clears its unread mark on every device. */
import { computed, effect, signal } from "@preact/signals";
import { focusedId, focusedTerminal } from "../state/focus";
import { currentHost } from "../state/hosts";
import { emulators } from "../terminal/emulator";

/** Whether the page is visible and its window has the keyboard. */
export const isPageActive = signal(!document.hidden && document.hasFocus());
for (const event of ["focus", "blur", "visibilitychange"]) {
  addEventListener(event, () => (isPageActive.value = !document.hidden && document.hasFocus()));
}

/** The terminal that a person is looking at now, if any. */
export const viewedId = computed(() =>
  isPageActive.value && emulators.value.has(focusedId.value ?? "") ? focusedId.value : undefined,
);

// The value is a string, so that other changes to the terminal do not repeat the call.
const unseenState = computed(() => {
  const terminal = focusedTerminal.value;
  return terminal?.unread && terminal.id === viewedId.value ? `${terminal.id} ${terminal.attention?.since}` : "";
});

export function markViewedAsSeen(): void {
  effect(() => {
    const [id] = unseenState.value.split(" ");
    // If the call fails, the unread mark only stays.
    if (id) currentHost.peek().call("terminals_setInterface", { id, seen: true }).catch(() => undefined);
  });
}
