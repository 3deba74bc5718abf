/** The Code tab's tree of files, which marks those that have changed. */
import { ChevronDown, ChevronRight, File } from "lucide-preact";
import type { JSX } from "preact";
import { useEffect, useId, useMemo, useState } from "preact/hooks";
import { isTouch } from "../lib/device";
import { folderOf } from "../lib/paths";
import { escapeControls } from "../lib/text";
import type { ChangedFile } from "./data/checkout";
import { buildTree, filteredRows, foldersAbove, type TreeRow, treeRows } from "./data/file-tree";
import { VirtualList } from "./VirtualList";

const STATUS_WORDS = {
  M: "modified", A: "added", D: "deleted", R: "renamed", C: "copied", U: "in conflict", T: "of another type", "?": "untracked",
};

interface Props {
  paths: string[];
  changes: ReadonlyMap<string, ChangedFile>;
  filter: string;
  startsOpen: boolean;
  chosen?: string;
  choose: (path: string) => void;
}

export function FileTree({ paths, changes, filter, startsOpen, chosen, choose }: Props): JSX.Element {
  const [opened, setOpened] = useState<ReadonlyMap<string, boolean>>(new Map());
  const [cursor, setCursor] = useState(chosen);
  const id = useId();
  const top = useMemo(() => buildTree(paths), [paths]);
  const changedFolders = useMemo(() => new Set([...changes.keys()].flatMap(foldersAbove)), [changes]);
  const rows = useMemo(
    () => (filter.trim() ? filteredRows(paths, filter) : treeRows(top, (folder) => opened.get(folder) ?? startsOpen)),
    [top, filter, opened],
  );
  const at = rows.findIndex(({ node }) => node.path === cursor);
  const target = useMemo(() => ({ index: at }), [cursor, at < 0, filter]);
  const setOpen = (folders: string[], isOpen: boolean): void => setOpened(new Map([...opened, ...folders.map((each) => [each, isOpen] as const)]));
  useEffect(() => {
    setOpen(foldersAbove(chosen ?? ""), true);
    setCursor(chosen);
  }, [chosen]);

  function activate({ node, open }: TreeRow): void {
    setCursor(node.path);
    if (node.children) setOpen([node.path], !open);
    else choose(node.path);
  }

  function onKeyDown(event: KeyboardEvent): void {
    const row = rows[at];
    const parent = rows.findLastIndex(({ level }, i) => i < at && level < (row?.level ?? 0));
    const to = { ArrowDown: at + 1, ArrowUp: at - 1, Home: 0, End: rows.length - 1, ArrowLeft: parent, ArrowRight: row?.open ? at + 1 : at }[event.key];
    const toggles = event.key === (row?.open ? "ArrowLeft" : "ArrowRight") && row?.node.children;
    if (row && (toggles || event.key === "Enter" || event.key === " ")) activate(row);
    else if (to !== undefined) setCursor(rows[to]?.node.path ?? cursor);
    else return;
    event.preventDefault();
  }

  function renderRow(index: number): JSX.Element {
    const row = rows[index]!;
    const { node: { name, path, children }, level, open } = row;
    const status = changes.get(path)?.status;
    const Glyph = !children ? File : open ? ChevronDown : ChevronRight;
    return (
      <div
        key={path}
        id={index === at ? id : undefined}
        class={`tree-row ${index === at ? "tree-cursor" : ""}`}
        style={{ paddingLeft: `${level * 14 - 4}px` }}
        role="treeitem"
        aria-level={level}
        aria-posinset={row.position}
        aria-setsize={row.siblings}
        aria-expanded={open}
        aria-selected={path === chosen}
        onClick={() => activate(row)}
      >
        <Glyph class="muted" aria-hidden="true" />
        <span class="ellipsis">{escapeControls(name)}{filter.trim() && <span class="muted"> {escapeControls(folderOf(path))}</span>}</span>
        {status && <span class="git-status" data-status={status} role="img" aria-label={STATUS_WORDS[status]} title={STATUS_WORDS[status]}>{status}</span>}
        {children && changedFolders.has(path) && !open && <span class="git-status" role="img" aria-label="has changes">•</span>}
      </div>
    );
  }

  if (!rows.length) return <p class="tree code-note" role="status">No file matches.</p>;
  return (
    <VirtualList
      class="tree"
      role="tree"
      aria-label="Files"
      aria-activedescendant={at < 0 ? undefined : id}
      onKeyDown={onKeyDown}
      count={rows.length}
      rowHeight={isTouch.value ? 36 : 24}
      target={target}
      row={renderRow}
    />
  );
}
