/** Converts between the rows of an xterm.js and places in a terminal's history. */
import type { IBufferCellPosition, Terminal as Xterm } from "@xterm/xterm";

/** A logical line's number, and a count of cells from its start. Neither output nor a resize changes a place. */
export interface Place {
  line: number;
  cell: number;
}

export const START: Place = { line: -1, cell: 0 };
export const END: Place = { line: Number.MAX_SAFE_INTEGER, cell: 0 };

export const isAtBottom = ({ buffer: { active } }: Xterm): boolean => active.viewportY === active.baseY;

function firstRowsOfLines({ buffer: { active } }: Xterm): number[] {
  const rows = [0];
  for (let y = 1; y < active.length; y++) if (!active.getLine(y)?.isWrapped) rows.push(y);
  return rows;
}

/** It holds until the xterm.js is written to or resized. Rows and columns are counted from 0. */
export class LineIndex {
  private constructor(
    private readonly xterm: Xterm,
    private readonly firstRows: readonly number[],
    private readonly numbers: readonly number[],
  ) {}

  /** `screenLine` is the number of the line in the top row of the screen. */
  static ofMirror(xterm: Xterm, screenLine: number): LineIndex {
    const rows = firstRowsOfLines(xterm);
    const { baseY } = xterm.buffer.active;
    const first = screenLine - rows.findLastIndex((row) => row <= baseY);
    return new LineIndex(xterm, rows, rows.map((_, i) => first + i));
  }

  /** `numbers` are those of the lines that were written, in rising order. */
  static ofLines(xterm: Xterm, numbers: readonly number[]): LineIndex {
    return new LineIndex(xterm, firstRowsOfLines(xterm).slice(0, numbers.length), numbers);
  }

  has(line: number): boolean {
    return this.numbers.includes(line);
  }

  placeAt(y: number, x = 0): Place {
    const i = Math.max(this.firstRows.findLastIndex((row) => row <= y), 0);
    return { line: this.numbers[i] ?? 0, cell: Math.max(y - (this.firstRows[i] ?? 0), 0) * this.xterm.cols + x };
  }

  /** A line that is not here gives the start of the next that is, or else the end. */
  positionOf({ line, cell }: Place): IBufferCellPosition {
    const { cols, buffer } = this.xterm;
    const i = this.numbers.findIndex((number) => number >= line);
    const y = this.firstRows[i] ?? buffer.active.length;
    return this.numbers[i] === line ? { x: cell % cols, y: y + Math.floor(cell / cols) } : { x: 0, y };
  }
}
