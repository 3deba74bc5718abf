/** The terminals whose screens are on the page, by id. */
import { signal } from "@preact/signals";
import type { Emulator } from "./emulator";

export const emulators = signal<ReadonlyMap<string, Emulator>>(new Map());

/** Returns how to undo it. */
export function mount(id: string, emulator: Emulator): () => void {
  emulators.value = new Map(emulators.peek()).set(id, emulator);
  return () => {
    const rest = new Map(emulators.peek());
    if (rest.get(id) === emulator && rest.delete(id)) emulators.value = rest;
  };
}
