/** A terminal's layout, which padi keeps. A change shows at once, ahead of padi's word of it. */
import { signal } from "@preact/signals";
import { attempt } from "../ui/Toast";
import { isKind } from "../wire/connection";
import type { Host } from "./host";
import type { Terminal } from "./terminal";

type InterfaceFields = Pick<Terminal, "canvasLayout" | "subPanel">;

/** Longer than the change feed holds any record back. */
const ECHO_MS = 1500;

const ahead = signal<ReadonlyMap<string, InterfaceFields>>(new Map());

export function asAuthored(terminal: Terminal): Terminal {
  const fields = ahead.value.get(terminal.id);
  return fields ? { ...terminal, ...fields } : terminal;
}

/** Show it, as during a drag. */
export function sketch(id: string, fields: InterfaceFields): void {
  ahead.value = new Map(ahead.peek()).set(id, { ...ahead.peek().get(id), ...fields });
}

export async function author(host: Host, id: string, fields: InterfaceFields): Promise<void> {
  sketch(id, fields);
  const shown = ahead.peek().get(id);
  const saved = host.call("terminals_setInterface", { id, ...fields }).catch((error: unknown) => {
    if (host.terminals.peek().has(id) && !isKind(error, "unknown-terminal")) throw error;
  });
  await attempt("Could not save the layout", saved);
  setTimeout(() => {
    const rest = new Map(ahead.peek());
    if (rest.get(id) === shown && rest.delete(id)) ahead.value = rest;
  }, ECHO_MS);
}
