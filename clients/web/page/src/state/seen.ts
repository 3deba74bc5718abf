/** An agent's question or finish counts as seen, on every device, once a person has looked at its terminal. */
import { computed, effect } from "@preact/signals";
import { focusedTerminal, watchedId } from "./focus";
import { currentHost } from "./hosts";

// An agent that finishes in plain view has been seen, although it counts as finished only later.
// A string, so that other changes to the terminal do not repeat the call.
const unseenEpisode = computed(() => {
  const terminal = focusedTerminal.value;
  if (!terminal || terminal.id !== watchedId.value || ["working", "none"].includes(terminal.urgency)) return "";
  return (terminal.since ?? 0) > (terminal.seenAt ?? 0) ? `${terminal.id} ${terminal.since}` : "";
});

export function markWhatIsSeen(): void {
  effect(() => {
    const [id] = unseenEpisode.value.split(" ");
    // If it fails the mark stays, which is the safe side.
    if (id) currentHost.peek().call("terminals_setInterface", { id, seen: true }).catch(() => undefined);
  });
}
