// Where a line of a terminal names a file, as compilers, test runners and agents do.

export interface Mention {
  /** In the line; `end` is past the last character. */
  start: number;
  end: number;
  path: string;
  line?: number;
  lastLine?: number;
}

const URL_OR_WORD = /\b(?!file:)[a-z][a-z+]{1,15}:\/\/\S*|(?:file:\/\/)?(?:[\p{L}\p{N}\p{M}_.@+~%/-]|(?<=\/)\[+[\w.-]+\]+)+/gu;
const PLACES = [
  /^:(\d+)(?:-(\d+)|:\d+)?/, // a.c:3, a.c:3-9, a.c:3:14
  /^#L(\d+)(?:-L?(\d+))?/, // a.c#L3-L9
  /^\((\d+)(?:, ?\d+)?\)/, // a.ts(3,14)
  /^"?(?:, |: | )lines? (\d+)(?:-(\d+))?/, // "a.py", line 3
];
const HAS_EXTENSION = /\.\p{L}[\p{L}\p{N}_+-]*$/u;
const IS_KNOWN_NAME = /^(\w*[a-z]file|README|LICENSE|BUILD)$/;
const IS_HOST = /^[\w.-]+\.(com|org|net|io|dev|local)$/;

export function findMentions(text: string): Mention[] {
  const mentions: Mention[] = [];

  for (const { 0: word, index: start } of text.matchAll(URL_OR_WORD)) {
    const written = word.replace(/\.{1,3}$/, "");
    const path = written.replace(/^file:\/\/[^/]*/, "");
    if (path.includes("://") || !/\p{L}/u.test(path) || IS_HOST.test(path)) continue;

    const rest = text.slice(start + written.length, start + written.length + 40);
    const place = PLACES.map((pattern) => pattern.exec(rest)).find(Boolean);
    const signs = Number(path.includes("/")) + Number(HAS_EXTENSION.test(path) || IS_KNOWN_NAME.test(path));
    // Without a line, one sign is too little: "and/or" and "object.method" are no files.
    if (signs < (place ? 1 : 2)) continue;
    mentions.push({
      start,
      end: start + written.length + (place?.[0].length ?? 0),
      path,
      ...(place && { line: Number(place[1]), lastLine: Number(place[2] ?? place[1]) }),
    });
  }
  return mentions;
}
