/** A run of a terminal's lines, which is read from padi a page at a time. A window is never changed, only replaced. */
import type { Host } from "../state/host";

export const PAGE_LINES = 1000;
const SHORT_PAGE_LINES = 200;

export interface HistorySource {
  host: Host;
  id: string;
}

export interface Line {
  number: number;
  /** With colours, as escape sequences. */
  text: string;
}

/** What lies beyond one end of a window: more lines, nothing, or lines that are gone for good. */
type Beyond = "more" | "nothing" | "lost";

export interface HistoryWindow {
  lines: readonly Line[];
  above: Beyond;
  below: Beyond;
  /** The lines from this number on were still on the screen when they were read, so they may have changed. */
  screenLine: number;
}

async function readPage({ host, id }: HistorySource, where: { from: number } | { before: number }) {
  const { lines, topLine, screenLine, exhausted, outputLost } = await host.call("screen_lines", { id, max: PAGE_LINES, ...where });
  const beyond: Beyond = !exhausted ? "more" : outputLost ? "lost" : "nothing";
  return { lines: lines.map((text, i): Line => ({ number: topLine + i, text })), beyond, screenLine };
}

/** A page on each side of a line, or of the next one that is kept. */
export async function readAround(source: HistorySource, line: number): Promise<HistoryWindow> {
  const from = Math.max(Math.ceil(line), 0);
  const newer = await readPage(source, { from });
  const older = await readPage(source, { before: newer.lines[0]?.number ?? from });
  const lines = [...older.lines, ...newer.lines];
  let window: HistoryWindow = { lines, above: older.beyond, below: newer.beyond, screenLine: newer.screenLine };
  // A page stops at a gap or at a very long line, and may then not fill the view.
  if (older.beyond === "more" && older.lines.length < SHORT_PAGE_LINES) window = await withOlder(source, window, Infinity);
  if (newer.beyond === "more" && newer.lines.length < SHORT_PAGE_LINES) window = await withNewer(source, window, 0);
  return window;
}

/** Add a page at the top, and drop the lines after `lastKept`. */
export async function withOlder(source: HistorySource, window: HistoryWindow, lastKept: number): Promise<HistoryWindow> {
  const page = await readPage(source, { before: window.lines[0]?.number ?? 0 });
  const kept = window.lines.filter(({ number }) => number <= lastKept);
  const below = kept.length < window.lines.length ? "more" : window.below;
  return { lines: [...page.lines, ...kept], above: page.beyond, below, screenLine: window.screenLine };
}

/** Add a page at the bottom, and drop the lines before `firstKept`. */
export async function withNewer(source: HistorySource, window: HistoryWindow, firstKept: number): Promise<HistoryWindow> {
  const next = (window.lines.at(-1)?.number ?? -1) + 1;
  // Lines of the screen are read again, unless the screen itself takes more than a page.
  const from = window.below === "more" ? next : Math.min(next, window.screenLine);
  const page = await readPage(source, { from });
  const kept = window.lines.filter(({ number }) => number >= firstKept && number < from);
  const above = (window.lines[0]?.number ?? 0) < firstKept ? "more" : window.above;
  return { lines: [...kept, ...page.lines], above, below: page.beyond, screenLine: page.screenLine };
}

/** The lines to show: the window's, and a note wherever some are gone. A note's number lies between its neighbours'. */
export function linesWithNotes({ lines, above, below }: HistoryWindow): Line[] {
  const note = (number: number, text: string): Line => ({ number, text: `\x1b[7;33m ${text} \x1b[0m` });
  const shown = above === "lost" ? [note((lines[0]?.number ?? 0) - 0.5, "Older history is no longer kept")] : [];
  for (const [i, line] of lines.entries()) {
    const missing = line.number - 1 - (lines[i - 1]?.number ?? Infinity);
    if (missing > 0) shown.push(note(line.number - 0.5, `Lines missing here: ${missing.toLocaleString("en")}`));
    shown.push(line);
  }
  if (below === "lost") shown.push(note((lines.at(-1)?.number ?? 0) + 0.5, "Later output may have been lost"));
  return shown;
}
