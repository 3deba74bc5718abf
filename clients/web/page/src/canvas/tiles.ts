/** The tiles of the host that is shown: one for each terminal without a parent, holding its descendants. */
import { batch, computed, effect, untracked } from "@preact/signals";
import { asAuthored, author } from "../state/authored";
import { rootOf } from "../state/family";
import type { Host } from "../state/host";
import { currentHost } from "../state/hosts";
import { groupByRepository, repositoryOf, type Terminal } from "../state/terminal";
import type { Rect } from "../canvas/geometry";
import { arrange, freePlaces, soundRect } from "./geometry";

export interface Tile {
  root: Terminal;
  children: Terminal[];
  rect: Rect;
}

export const isDetached = (terminal: Terminal): boolean => asAuthored(terminal).canvasLayout?.detached === true;

/** One that has no place yet gets the same on every device: the first free one beside its repository's. */
function layOut(host: Host): Tile[] {
  const families = new Map<Terminal, Terminal[]>();
  for (const terminal of host.list.value) {
    const root = rootOf(host, terminal);
    const children = families.get(root) ?? [];
    families.set(root, children);
    if (terminal !== root && !isDetached(terminal)) children.push(terminal);
  }
  const roots = [...families.keys()];
  const stored = roots.map((root) => soundRect(asAuthored(root).canvasLayout));
  const taken = stored.filter((rect) => rect !== undefined);
  const places = new Map<string, Generator<Rect, never>>();

  function place(root: Terminal): Rect {
    const repository = repositoryOf(root);
    const neighbour = stored.find((rect, i) => rect && repositoryOf(roots[i] ?? root) === repository);
    const free = places.get(repository) ?? freePlaces(neighbour ?? { x: 0, y: 0 }, taken);
    places.set(repository, free);
    const rect = free.next().value;
    taken.push(rect);
    return rect;
  }
  return roots.map((root, i) => ({ root, children: families.get(root) ?? [], rect: stored[i] ?? place(root) }));
}

const all = computed(() => layOut(currentHost.value));
export const tiles = computed(() => all.value.filter(({ root }) => !isDetached(root)));

export const tileOf = (id: string | undefined): Tile | undefined =>
  tiles.value.find(({ root, children }) => root.id === id || children.some((child) => child.id === id));

/** A terminal that is detached runs on, and has no tile until it is chosen again. */
export function setDetached(host: Host, terminal: Terminal, detached: boolean): void {
  const canvasLayout = { ...soundRect(asAuthored(terminal).canvasLayout), ...(detached && { detached }) };
  if (isDetached(terminal) !== detached) void author(host, terminal.id, { canvasLayout });
}

export function arrangeByRepository(): void {
  const groups = groupByRepository(tiles.peek(), ({ root }) => root).map(({ items }) => items);
  const rects = arrange(groups.map((group) => group.map(({ rect }) => rect)));
  batch(() => groups.flat().forEach(({ root }, i) => void author(currentHost.peek(), root.id, { canvasLayout: rects[i] })));
}

/** Store the places that were made up, so that no tile moves when another goes. Returns how to stop. */
export function keepPlaces(): () => void {
  const tried = new Set<string>();
  return effect(() => {
    for (const { root, rect } of tiles.value) {
      if (soundRect(root.canvasLayout) || tried.has(root.id)) continue;
      tried.add(root.id);
      untracked(() => void author(currentHost.peek(), root.id, { canvasLayout: rect }));
    }
  });
}
