/** The tiles of the host that is shown, and their layout, which padi stores. Each terminal without a parent is a tile,
 * which also holds its descendants. */
import { batch, computed, effect, signal, untracked } from "@preact/signals";
import type { Host } from "../state/host";
import { currentHost } from "../state/hosts";
import { groupByRepository, repositoryOf, type Terminal } from "../state/terminal";
import { toastOnError } from "../ui/Toast";
import { isKind } from "../wire/rpc-socket";
import { arrange, freePositions, type Rect, validRect } from "./geometry";

export interface Tile {
  root: Terminal;
  children: Terminal[];
  rect: Rect;
}

type LayoutFields = Pick<Terminal, "canvasLayout" | "subPanel">;

/** How long a saved layout overrides the record. The change feed never delays a record for that long. */
const UNSAVED_MS = 1500;

/** Layouts that are shown at once, before padi has stored and reported them. */
const unsavedLayouts = signal<ReadonlyMap<string, LayoutFields>>(new Map());

export function withUnsavedLayout(terminal: Terminal): Terminal {
  const fields = unsavedLayouts.value.get(terminal.id);
  return fields ? { ...terminal, ...fields } : terminal;
}

/** Show a layout without saving it, as during a drag. */
export function previewLayout(id: string, fields: LayoutFields): void {
  unsavedLayouts.value = new Map(unsavedLayouts.peek()).set(id, { ...unsavedLayouts.peek().get(id), ...fields });
}

export async function saveLayout(host: Host, id: string, fields: LayoutFields): Promise<void> {
  previewLayout(id, fields);
  const shown = unsavedLayouts.peek().get(id);
  const saved = host.call("terminals_setInterface", { id, ...fields }).catch((error: unknown) => {
    if (host.terminals.peek().has(id) && !isKind(error, "unknown-terminal")) throw error;
  });
  await toastOnError("Could not save the layout", saved);
  setTimeout(() => {
    const rest = new Map(unsavedLayouts.peek());
    if (rest.get(id) === shown && rest.delete(id)) unsavedLayouts.value = rest;
  }, UNSAVED_MS);
}

export const isDetached = (terminal: Terminal): boolean => withUnsavedLayout(terminal).canvasLayout?.detached === true;

/** A tile with no stored position takes the first free one near a tile of its repository, the same on every device. */
function layOut(host: Host): Tile[] {
  const childrenByRoot = new Map<Terminal, Terminal[]>();
  for (const terminal of host.list.value) {
    const root = host.rootOf(terminal);
    const children = childrenByRoot.get(root) ?? [];
    childrenByRoot.set(root, children);
    if (terminal !== root && !isDetached(terminal)) children.push(terminal);
  }
  const roots = [...childrenByRoot.keys()];
  const stored = roots.map((root) => validRect(withUnsavedLayout(root).canvasLayout));
  const taken = stored.filter((rect) => rect !== undefined);
  const places = new Map<string, Generator<Rect, never>>();

  function place(root: Terminal): Rect {
    const repository = repositoryOf(root);
    const neighbour = stored.find((rect, i) => rect && repositoryOf(roots[i] ?? root) === repository);
    const free = places.get(repository) ?? freePositions(neighbour ?? { x: 0, y: 0 }, taken);
    places.set(repository, free);
    const rect = free.next().value;
    taken.push(rect);
    return rect;
  }
  return roots.map((root, i) => ({ root, children: childrenByRoot.get(root) ?? [], rect: stored[i] ?? place(root) }));
}

const all = computed(() => layOut(currentHost.value));
export const tiles = computed(() => all.value.filter(({ root }) => !isDetached(root)));

export const tileOf = (id: string | undefined): Tile | undefined =>
  tiles.value.find(({ root, children }) => root.id === id || children.some((child) => child.id === id));

/** A detached terminal keeps running, but has no tile until it is focused again. */
export function setDetached(host: Host, terminal: Terminal, detached: boolean): void {
  const canvasLayout = { ...validRect(withUnsavedLayout(terminal).canvasLayout), ...(detached && { detached }) };
  if (isDetached(terminal) !== detached) void saveLayout(host, terminal.id, { canvasLayout });
}

export function arrangeByRepository(): void {
  const groups = groupByRepository(tiles.peek(), ({ root }) => root).map(({ items }) => items);
  const rects = arrange(groups.map((group) => group.map(({ rect }) => rect)));
  batch(() => groups.flat().forEach(({ root }, i) => void saveLayout(currentHost.peek(), root.id, { canvasLayout: rects[i] })));
}

/** Save the positions that layOut() chose, so that no tile moves when another is removed. Returns a function that stops
 * this. */
export function saveNewPositions(): () => void {
  const tried = new Set<string>();
  return effect(() => {
    for (const { root, rect } of tiles.value) {
      if (validRect(root.canvasLayout) || tried.has(root.id)) continue;
      tried.add(root.id);
      untracked(() => void saveLayout(currentHost.peek(), root.id, { canvasLayout: rect }));
    }
  });
}
