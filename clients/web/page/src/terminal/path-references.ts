/** Finds references to files, such as `src/a.c:12`, in a line from a compiler, a test runner or an agent. */

export interface PathReference {
  /** Offsets in the line; `end` is past the last character. */
  start: number;
  end: number;
  path: string;
  line?: number;
  lastLine?: number;
}

const URL_OR_WORD = /\b(?!file:)[a-z][a-z+]{1,15}:\/\/\S*|(?:file:\/\/)?(?:[\p{L}\p{N}\p{M}_.@+~%/-]|(?<=\/)\[+[\w.-]+\]+)+/gu;
const LINE_PATTERNS = [
  /^:(\d+)(?:-(\d+)|:\d+)?/, // a.c:3, a.c:3-9, a.c:3:14
  /^#L(\d+)(?:-L?(\d+))?/, // a.c#L3-L9
  /^\((\d+)(?:, ?\d+)?\)/, // a.ts(3,14)
  /^"?(?:, |: | )lines? (\d+)(?:-(\d+))?/, // "a.py", line 3
];
const HAS_EXTENSION = /\.\p{L}[\p{L}\p{N}_+-]*$/u;
const IS_KNOWN_NAME = /^(\w*[a-z]file|README|LICENSE|BUILD)$/;
const IS_HOST = /^[\w.-]+\.(com|org|net|io|dev|local)$/;

export function findPathReferences(text: string): PathReference[] {
  const references: PathReference[] = [];

  for (const { 0: word, index: start } of text.matchAll(URL_OR_WORD)) {
    const written = word.replace(/\.{1,3}$/, "");
    const path = written.replace(/^file:\/\/[^/]*/, "");
    if (path.includes("://") || !/\p{L}/u.test(path) || IS_HOST.test(path)) continue;

    const rest = text.slice(start + written.length, start + written.length + 40);
    const place = LINE_PATTERNS.map((pattern) => pattern.exec(rest)).find(Boolean);
    const evidence = Number(path.includes("/")) + Number(HAS_EXTENSION.test(path) || IS_KNOWN_NAME.test(path));
    // A path without a line number needs both a slash and a file's name: "and/or" and "object.method" are not files.
    if (evidence < (place ? 1 : 2)) continue;
    references.push({
      start,
      end: start + written.length + (place?.[0].length ?? 0),
      path,
      ...(place && { line: Number(place[1]), lastLine: Number(place[2] ?? place[1]) }),
    });
  }
  return references;
}
