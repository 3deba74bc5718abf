/** Finds a pattern in the lines of an xterm.js, and colours the matches that are in view. */
import type { IBufferCellPosition, IDisposable, Terminal as Xterm } from "@xterm/xterm";
import { theme } from "../state/preferences";
import { lineAt } from "./line-text";

const MATCH_COLOURS = { dark: ["#4a3c1c", "#8a5f14"], light: ["#fdeed0", "#f5c06a"] } as const;

/** A match's first cell, and the cell after its last, counted from 0. */
export interface Match {
  start: IBufferCellPosition;
  end: IBufferCellPosition;
}

/** The matches in the line that a row is part of, as far as `wrapsMax` rows each way. */
export function matchesAt(xterm: Xterm, row: number, pattern: RegExp, wrapsMax = Infinity): Match[] {
  const { text, cells } = lineAt(xterm, row, wrapsMax);
  return [...text.matchAll(pattern)].flatMap(({ index, 0: { length } }) => {
    const [first, last] = [cells[index], cells[index + length - 1]];
    if (!first || !last) return [];
    const lastWidth = xterm.buffer.active.getLine(last.y - 1)?.getCell(last.x - 1)?.getWidth() ?? 1;
    return { start: { x: first.x - 1, y: first.y - 1 }, end: { x: last.x - 1 + lastWidth, y: last.y - 1 } };
  });
}

/** Returns what removes the colours again. */
export function highlightMatches(xterm: Xterm, pattern: RegExp, isCurrent: (match: Match) => boolean): () => void {
  const buffer = xterm.buffer.active;
  const [top, bottom] = [buffer.viewportY, buffer.viewportY + xterm.rows - 1];
  const markers: IDisposable[] = [];

  for (let row = top; row <= bottom; row++) {
    if (row > top && buffer.getLine(row)?.isWrapped) continue;
    for (const match of matchesAt(xterm, row, pattern, xterm.rows)) {
      const { start, end } = match;
      const backgroundColor = MATCH_COLOURS[theme.peek()][isCurrent(match) ? 1 : 0];
      for (let y = Math.max(start.y, top); y <= Math.min(end.y, bottom); y++) {
        const marker = xterm.registerMarker(y - buffer.baseY - buffer.cursorY);
        const x = y === start.y ? start.x : 0;
        xterm.registerDecoration({ marker, x, width: (y === end.y ? end.x : xterm.cols) - x, backgroundColor });
        markers.push(marker);
      }
    }
  }
  return () => markers.forEach((marker) => marker.dispose());
}
