/** Source, or a diff of it, with line numbers and colours. */
import { UnfoldVertical } from "lucide-preact";
import type { JSX } from "preact";
import { useMemo, useState } from "preact/hooks";
import { escapeControls, pluralise } from "../lib/text";
import type { FileLocation } from "../state/panel";
import { fontSize } from "../state/preferences";
import { useLoaded } from "../ui/loading";
import type { Line, Row } from "./data/diff-rows";
import { VirtualList } from "./VirtualList";
import { runInWorker } from "./worker/client";
import type { Spans } from "./worker/render.worker";

const COLUMNS_MAX = 2000;
const COLOURED_MAX = 600_000;
const SIGNS = { same: " ", added: "+", removed: "−" };

/** Each side is coloured as a whole file, so that a comment or string that began above a hunk is known. */
async function colour(name: string, rows: Row[], signal: AbortSignal): Promise<Map<Line, Spans | undefined>> {
  const lines = rows.flatMap((row) => (row.kind === "gap" ? row.lines : row));
  const colours = new Map<Line, Spans | undefined>();
  if (lines.reduce((sum, { text }) => sum + text.length, 0) > COLOURED_MAX) return colours;
  for (const other of lines.some(({ kind }) => kind === "removed") ? ["added", "removed"] : ["removed"]) {
    const side = lines.filter(({ kind }) => kind !== other);
    const spans = await runInWorker("colour", { name, lines: side.map(({ text }) => text) }, signal);
    side.forEach((line, i) => colours.set(line, spans[i]));
  }
  return colours;
}

function Text({ line: { text, changed = [0, 0] }, spans = [[text.length, ""]] }: { line: Line; spans?: Spans }): JSX.Element {
  const pieces: JSX.Element[] = [];
  let at = 0;
  for (const [length, scope] of spans) {
    const end = Math.min(at + length, COLUMNS_MAX);
    for (const cut of [...changed.filter((each) => each > at && each < end), end]) {
      const isChanged = at >= changed[0] && at < changed[1];
      if (cut > at) pieces.push(<span class={isChanged ? "changed" : undefined} data-scope={scope}>{escapeControls(text.slice(at, cut))}</span>);
      at = cut;
    }
  }
  return <code>{pieces}{text.length > COLUMNS_MAX && <span class="muted"> … and {pluralise(text.length - COLUMNS_MAX, "character")}</span>}</code>;
}

export function SourceLines({ rows: all, place, isDiff }: { rows: Row[]; place: FileLocation; isDiff?: boolean }): JSX.Element {
  const [unfolded, setUnfolded] = useState<number[]>([]);
  const colours = useLoaded((signal) => colour(place.path, all, signal), [all]).value;
  const rows = useMemo(
    () => all.flatMap((row): Row[] => (row.kind === "gap" && row.lines.length && unfolded.includes(row.after) ? row.lines : [row])),
    [all, unfolded],
  );
  const widest = useMemo(() => rows.reduce((max, row) => Math.max(max, row.kind === "gap" ? 0 : row.text.length), 0), [rows]);
  const target = useMemo(() => ({ index: rows.findIndex(({ after }) => place.line && after === place.line) }), [place]);

  function renderRow(index: number): JSX.Element {
    const row = rows[index]!;
    if (row.kind === "gap") {
      return (
        <button key={index} type="button" class="line line-gap" disabled={!row.lines.length} onClick={() => setUnfolded([...unfolded, row.after])}>
          <UnfoldVertical aria-hidden="true" />{pluralise(row.count, "unchanged line")}<span class="ellipsis">{escapeControls(row.heading)}</span>
        </button>
      );
    }
    const { kind, before, after = 0, lacksNewline } = row;
    const isMarked = after >= (place.line ?? Infinity) && after <= (place.lastLine ?? 0);
    return (
      <div key={index} class={`line line-${kind}`} aria-current={isMarked ? "location" : undefined}>
        {isDiff && <span class="line-number">{before}</span>}
        <span class="line-number">{after || ""}</span>
        {isDiff && <span class="line-sign">{SIGNS[kind]}</span>}
        <Text line={row} spans={colours?.get(row)} />
        {lacksNewline && <span class="muted line-remark">no newline at the end</span>}
      </div>
    );
  }

  return (
    <VirtualList
      class="lines"
      role="region"
      aria-label={isDiff ? "Changes" : "Source"}
      style={{ fontSize: `${fontSize.value - 1}px`, "--digits": `${`${rows.findLast(({ after }) => after)?.after ?? 0}`.length + 2}ch` }}
      count={rows.length}
      rowHeight={Math.max(20, Math.round(fontSize.value * 1.5))}
      width={`${Math.min(widest, COLUMNS_MAX) + 16}ch`}
      target={target}
      row={renderRow}
    />
  );
}
