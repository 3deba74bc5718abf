/** Terminals with their parents and children. */
import type { Host } from "./host";
import { type Group, groupByRepository, type Terminal } from "./terminal";

/** Its furthest ancestor that is listed, or itself. */
export function rootOf(host: Host, terminal: Terminal): Terminal {
  const passed = new Set([terminal]);
  for (let at = terminal; ; ) {
    const parent = host.terminals.value.get(at.parentId ?? "");
    if (!parent || passed.has(parent)) return at;
    passed.add((at = parent));
  }
}

/** By repository, then by age. Children follow their parent, wherever they are. */
export function listOrder(host: Host): Group<Terminal>[] {
  const ages = new Map(host.list.value.map((terminal, i) => [terminal, i]));
  const ageOf = (terminal: Terminal): number => ages.get(rootOf(host, terminal)) ?? 0;
  const ordered = [...host.list.value].sort((a, b) => ageOf(a) - ageOf(b));
  return groupByRepository(ordered, (terminal) => rootOf(host, terminal));
}
