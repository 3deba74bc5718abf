/** `path:line` on a terminal's screen, as a link to the Code tab. Only files that exist become links. */
import type { ILink, Terminal as Xterm } from "@xterm/xterm";
import { below, resolve } from "../lib/paths";
import type { Host } from "../state/host";
import { showFile } from "../state/panel";
import type { Terminal } from "../state/terminal";
import { lineAt } from "./line-text";
import { findPathReferences, type PathReference } from "./path-references";

const WRAPS_MAX = 8;
const REFERENCES_MAX = 8;

/** Try the path from the working directory, from the top of the checkout, and without the a/ or b/ of git's diffs. */
async function locate(host: Host, root: string, cwd: string, { path }: PathReference): Promise<string | undefined> {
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
  const { text, cells } = lineAt(xterm, row, WRAPS_MAX);
  const links = findPathReferences(text).slice(0, REFERENCES_MAX).map(async (reference): Promise<ILink[]> => {
    const [start, end] = [cells[reference.start], cells[reference.end - 1]];
    const path = await locate(host, root, terminal.cwd, reference);
    if (!path || !start || !end) return [];
    const activate = (): void => showFile(host, root, { path, line: reference.line, lastLine: reference.lastLine });
    return [{ range: { start, end }, text: path, activate }];
  });
  return (await Promise.all(links)).flat();
}

export function linkFiles(xterm: Xterm, host: Host, id: string): void {
  xterm.registerLinkProvider({
    provideLinks: (row, done) => void linksAt(xterm, row - 1, host, host.terminals.peek().get(id)).then(done),
  });
}
