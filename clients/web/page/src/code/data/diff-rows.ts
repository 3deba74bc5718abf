/** The rows of a diff, from git's hunks and the file's current content. */
import { linesOf } from "../../lib/text";

export interface Line {
  kind: "same" | "added" | "removed";
  text: string;
  /** The line numbers in the old file and in the new. */
  before?: number;
  after?: number;
  /** The range of the text that differs from the line that it replaces, or that replaces it. */
  changed?: [number, number];
  lacksNewline?: boolean;
}

/** Unchanged lines between hunks. `lines` is empty if they are not known. */
interface Gap {
  kind: "gap";
  after: number;
  count: number;
  heading: string;
  lines: Line[];
}

export type Row = Line | Gap;

interface Hunk {
  before: number;
  after: number;
  heading: string;
  lines: Line[];
}

function parseHunk(text: string): Hunk {
  const [first = "", ...rest] = linesOf(text);
  const [, from, fromCount, to, toCount, heading = ""] = /^@@ -(\d+)(,\d+)? \+(\d+)(,\d+)? @@ ?(.*)/s.exec(first) ?? [];
  // git numbers a side that has no lines by the line before it.
  let before = Number(from) + Number(fromCount === ",0");
  let after = Number(to) + Number(toCount === ",0");
  const hunk: Hunk = { before, after, heading, lines: [] };

  for (const line of rest) {
    const text = line.slice(1);
    const last = hunk.lines.at(-1);
    if (line.startsWith("+")) hunk.lines.push({ kind: "added", text, after: after++ });
    else if (line.startsWith("-")) hunk.lines.push({ kind: "removed", text, before: before++ });
    else if (!line.startsWith("\\")) hunk.lines.push({ kind: "same", text, before: before++, after: after++ });
    else if (last && last.kind !== "same") last.lacksNewline = true;
  }
  markChanges(hunk.lines);
  return hunk;
}

const isInWord = (character = "") => /[\p{L}\p{N}\p{M}_\p{Cs}]/u.test(character);

function markPair(old: Line, now: Line): void {
  const [a, b] = [old.text, now.text];
  const shorter = Math.min(a.length, b.length);
  let head = 0;
  let tail = 0;

  while (head < shorter && a[head] === b[head]) head++;
  while (tail < shorter - head && a.at(-1 - tail) === b.at(-1 - tail)) tail++;
  if (isInWord(a[head]) || isInWord(b[head])) while (head && isInWord(a[head - 1])) head--;
  if (isInWord(a.at(-1 - tail)) || isInWord(b.at(-1 - tail))) while (tail && isInWord(a.at(-tail))) tail--;
  // Lines that share little were rewritten, and a mark would only be noise.
  if ((a.slice(0, head).trim().length + tail) * 4 < Math.min(a.trim().length, b.trim().length)) return;
  old.changed = [head, a.length - tail];
  now.changed = [head, b.length - tail];
}

/** Where removed lines are followed by as many added ones, mark the differences in each pair. */
function markChanges(lines: Line[]): void {
  const signs = lines.map((line) => line.kind[0]).join("");
  for (const { index, 1: removed = "", 2: added = "" } of signs.matchAll(/(r+)(a*)/g)) {
    for (let i = 0; removed.length === added.length && i < added.length; i++) {
      const [old, now] = [lines[index + i], lines[index + removed.length + i]];
      if (old && now) markPair(old, now);
    }
  }
}

/** `file` supplies the lines between hunks, unless it has been written meanwhile and disagrees with the hunks. */
export function diffRows(texts: string[], file: string[] | undefined): Row[] {
  const hunks = texts.map(parseHunk);
  const agrees = hunks.every(({ lines }) => lines.every(({ after, text }) => !after || file?.[after - 1] === text));
  const known = agrees ? file : undefined;
  const rows: Row[] = [];
  let before = 1;
  let after = 1;

  function skipTo(next: number, heading: string): void {
    const lines = (known?.slice(after - 1, next - 1) ?? []).map(
      (text, i): Line => ({ kind: "same", text, before: before + i, after: after + i }),
    );
    if (next > after) rows.push({ kind: "gap", after, count: next - after, heading, lines });
  }

  for (const hunk of hunks) {
    skipTo(hunk.after, hunk.heading);
    ({ before, after } = hunk);
    for (const line of hunk.lines) {
      rows.push(line);
      if (line.before) before++;
      if (line.after) after++;
    }
  }
  if (known && hunks.length) skipTo(known.length + 1, "");
  return rows;
}
