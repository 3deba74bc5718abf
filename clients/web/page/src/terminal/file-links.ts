/** `path:line` on a terminal's screen, as a link to the Code tab. Only files that exist become links. */
import type { IBufferCellPosition, ILink, Terminal as Xterm } from "@xterm/xterm";
import { findMentions, type Mention } from "../code/data/mentions";
import { below, resolve } from "../code/data/paths";
import { showFile } from "../code/state";
import type { Host } from "../state/host";
import type { Terminal } from "../state/terminal";

const WRAPS_MAX = 8;
const MENTIONS_MAX = 8;

/** The line that a row is part of, and the cell of each of its code units. */
function lineAt(xterm: Xterm, row: number): { text: string; cells: IBufferCellPosition[] } {
  const buffer = xterm.buffer.active;
  const cells: IBufferCellPosition[] = [];
  let text = "";
  let first = row;
  while (first > row - WRAPS_MAX && first > 0 && buffer.getLine(first)?.isWrapped) first--;
  for (let y = first; y <= row + WRAPS_MAX && (y <= row || buffer.getLine(y)?.isWrapped); y++) {
    for (let x = 0; x < xterm.cols; x++) {
      const cell = buffer.getLine(y)?.getCell(x);
      text += cell?.getWidth() ? cell.getChars() || " " : "";
      while (cells.length < text.length) cells.push({ x: x + 1, y: y + 1 });
    }
  }
  return { text, cells };
}

/** Programs write paths from where they run, or from the top; git puts a/ and b/ before them. */
async function locate(host: Host, root: string, cwd: string, { path }: Mention): Promise<string | undefined> {
  for (const whole of new Set([resolve(cwd, path), resolve(root, path), resolve(root, path.replace(/^[ab]\//, ""))])) {
    const filePath = below(root, whole);
    const asked = filePath && host.call("fs_readBytes", { repoPath: root, filePath, offset: 0, length: 0 });
    if (asked && (await asked.catch(() => undefined))) return filePath;
  }
  return undefined;
}

async function linksAt(xterm: Xterm, row: number, host: Host, terminal: Terminal | undefined): Promise<ILink[]> {
  const root = terminal?.git?.worktreePath;
  if (!root) return [];
  const { text, cells } = lineAt(xterm, row);
  const links = findMentions(text).slice(0, MENTIONS_MAX).map(async (mention): Promise<ILink[]> => {
    const [start, end] = [cells[mention.start], cells[mention.end - 1]];
    const path = await locate(host, root, terminal.cwd, mention);
    if (!path || !start || !end) return [];
    const activate = (): void => showFile(host, root, { path, line: mention.line, lastLine: mention.lastLine });
    return [{ range: { start, end }, text: path, activate }];
  });
  return (await Promise.all(links)).flat();
}

export function linkFiles(xterm: Xterm, host: Host, id: string): void {
  xterm.registerLinkProvider({
    provideLinks: (row, done) => void linksAt(xterm, row - 1, host, host.terminals.peek().get(id)).then(done),
  });
}
