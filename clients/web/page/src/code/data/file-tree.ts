/** A list of paths as a tree, and the visible rows of that tree. */
import { baseName, folderOf } from "../../lib/paths";

export interface Node {
  /** A chain of folders that each hold only the next is one node, named like "a/b/c". */
  name: string;
  path: string;
  /** Only for a folder. */
  children?: Node[];
  sorted?: boolean;
}

export interface TreeRow {
  node: Node;
  level: number;
  position: number;
  siblings: number;
  open?: boolean;
}

function joinChains(node: Node): Node {
  const only = node.children?.length === 1 ? node.children[0] : undefined;
  if (only?.children) return joinChains({ ...only, name: `${node.name}/${only.name}` });
  if (node.children) node.children = node.children.map(joinChains);
  return node;
}

export function buildTree(paths: Iterable<string>): Node {
  const top: Node[] = [];
  const folders = new Map([["", top]]);

  function add(path: string, children?: Node[]): void {
    const folder = folderOf(path);
    let siblings = folders.get(folder);
    if (!siblings) {
      folders.set(folder, (siblings = []));
      add(folder, siblings);
    }
    siblings.push({ name: baseName(path), path, ...(children && { children }) });
  }

  for (const path of paths) add(path);
  return { name: "", path: "", children: top.map(joinChains) };
}

const collator = new Intl.Collator("en", { numeric: true });

/** Sorts a folder lazily, when it is first opened. */
function childrenOf(folder: Node): Node[] {
  if (!folder.sorted) {
    folder.children?.sort((a, b) => Number(!a.children) - Number(!b.children) || collator.compare(a.name, b.name));
    folder.sorted = true;
  }
  return folder.children ?? [];
}

export function treeRows(top: Node, isOpen: (folder: string) => boolean): TreeRow[] {
  const rows: TreeRow[] = [];

  function walk(folder: Node, level: number): void {
    childrenOf(folder).forEach((node, i, all) => {
      const row: TreeRow = { node, level, position: i + 1, siblings: all.length };
      rows.push(row);
      if (node.children && (row.open = isOpen(node.path))) walk(node, level + 1);
    });
  }

  walk(top, 1);
  return rows;
}

/** The paths that contain every word, ignoring case. Names that start with the last word come first, then names that
 * contain it. */
export function filteredRows(paths: Iterable<string>, filter: string): TreeRow[] {
  const words = filter.toLowerCase().trim().split(/\s+/);
  const last = words.at(-1)?.split("/").at(-1) ?? "";
  const ranks: [Node[], Node[], Node[]] = [[], [], []];

  for (const path of paths) {
    const lower = path.toLowerCase();
    if (!words.every((word) => lower.includes(word))) continue;
    const name = baseName(path);
    const at = name.toLowerCase().indexOf(last);
    ranks[at === 0 ? 0 : at > 0 ? 1 : 2].push({ name, path });
  }
  return ranks
    .flatMap((nodes) => nodes.sort((a, b) => a.name.length - b.name.length))
    .map((node, i, all) => ({ node, level: 1, position: i + 1, siblings: all.length }));
}

/** The folders that contain the path, outermost first. */
export function foldersAbove(path: string): string[] {
  return [...path.matchAll(/\//g)].map(({ index }) => path.slice(0, index));
}
