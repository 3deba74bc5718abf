/** The text of a logical line in xterm.js, which may wrap over several rows. */
import type { IBufferCellPosition, Terminal as Xterm } from "@xterm/xterm";

/** The line that a row is part of, as far as `wrapsMax` rows each way, and the cell of each of its code units. Cells are
 * counted from 1. */
export function lineAt(xterm: Xterm, row: number, wrapsMax: number): { text: string; cells: IBufferCellPosition[] } {
  const buffer = xterm.buffer.active;
  const cells: IBufferCellPosition[] = [];
  let text = "";
  let first = row;
  while (first > row - wrapsMax && first > 0 && buffer.getLine(first)?.isWrapped) first--;
  for (let y = first; y <= row + wrapsMax && (y <= row || buffer.getLine(y)?.isWrapped); y++) {
    const [line, next] = [buffer.getLine(y), buffer.getLine(y + 1)];
    for (let x = 0; x < xterm.cols; x++) {
      const cell = line?.getCell(x);
      // A wide character that does not fit in the last column leaves it empty.
      const isPadding = x === xterm.cols - 1 && !cell?.getChars() && next?.isWrapped && next.getCell(0)?.getWidth() === 2;
      text += cell?.getWidth() && !isPadding ? cell.getChars() || " " : "";
      while (cells.length < text.length) cells.push({ x: x + 1, y: y + 1 });
    }
  }
  return { text, cells };
}
