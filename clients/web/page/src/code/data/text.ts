// From a file's bytes to text that is safe to look at.

export interface Text {
  content: string;
  encoding: "UTF-8" | "UTF-16" | "Windows-1252" | "damaged UTF-8";
}

/** As far as git looks for a NUL. */
const SNIFFED = 8000;

/** Undefined for a binary file. If it is `cut`, a last half character is no fault. */
export function decode(bytes: Uint8Array, cut: boolean): Text | undefined {
  const read = (label: string, fatal = false) => new TextDecoder(label, { fatal }).decode(bytes, { stream: cut });

  if (bytes[0] === 0xff && bytes[1] === 0xfe) return { content: read("utf-16le"), encoding: "UTF-16" };
  if (bytes[0] === 0xfe && bytes[1] === 0xff) return { content: read("utf-16be"), encoding: "UTF-16" };
  if (bytes.subarray(0, SNIFFED).includes(0)) return undefined;
  try {
    return { content: read("utf-8", true), encoding: "UTF-8" };
  } catch {
    const content = read("utf-8");
    const hasSoundSequence = /[\u0080-\ufffc]/.test(content);
    return hasSoundSequence
      ? { content, encoding: "damaged UTF-8" }
      : { content: read("windows-1252"), encoding: "Windows-1252" };
  }
}

export function linesOf(content: string): string[] {
  const lines = content.split(/\r?\n/);
  if (lines.at(-1) === "") lines.pop();
  return lines;
}

// eslint-disable-next-line no-control-regex
const UNSEEN = /[\x00-\x08\x0a-\x1f\x7f-\x9f\u202a-\u202e\u2066-\u2069]/g;

/** Control characters become signs. Those that turn the text round would let a name or a line pass for another. */
export function visible(text: string): string {
  return text.replace(UNSEEN, (character) => {
    const code = character.charCodeAt(0);
    return code < 0x20 ? String.fromCharCode(0x2400 + code) : `⟨U+${code.toString(16).toUpperCase().padStart(4, "0")}⟩`;
  });
}

export function sizeText(bytes: number): string {
  const units = ["KiB", "MiB", "GiB", "TiB"];
  const power = Math.min(Math.floor(Math.log2(bytes) / 10), units.length);
  if (power < 1) return counted(bytes, "byte");
  return `${Number((bytes / 1024 ** power).toFixed(1))} ${units[power - 1]}`;
}

export function counted(count: number, noun: string): string {
  return `${count.toLocaleString("en")} ${noun}${count === 1 ? "" : "s"}`;
}
