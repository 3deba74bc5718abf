/** The bytes that xterm sends for a key, for the key bar and the soft keyboard. */

const ESC = "\x1b";
const ARROWS = { up: "A", down: "B", right: "C", left: "D" } as const;

export type Key =
  | { readonly kind: "text"; readonly text: string }
  | { readonly kind: "arrow"; readonly direction: keyof typeof ARROWS };

interface KeyModes {
  readonly control: boolean;
  /** DECCKM, which the program sets. */
  readonly applicationCursor: boolean;
}

/** Characters outside `@` to `_` that have a control code on a VT220 or in xterm. */
const OTHER_CONTROLS: Readonly<Record<string, string>> = {
  " ": "\x00",
  "`": "\x00",
  "2": "\x00",
  "3": ESC,
  "{": ESC,
  "4": "\x1c",
  "|": "\x1c",
  "5": "\x1d",
  "}": "\x1d",
  "6": "\x1e",
  "~": "\x1e",
  "7": "\x1f",
  "-": "\x1f",
  "/": "\x1f",
  "8": "\x7f",
  "?": "\x7f",
  "\x7f": "\b",
};

/** Applies Ctrl to the first character. A character that has no control code is left as it is. */
function withControl(text: string): string {
  const first = text.charAt(0);
  const code = /[@-_a-z]/.test(first) ? String.fromCharCode(first.charCodeAt(0) & 0x1f) : OTHER_CONTROLS[first];
  return (code ?? first) + text.slice(1);
}

export function encodeKey(key: Key, modes: KeyModes): string {
  if (key.kind === "text") return modes.control ? withControl(key.text) : key.text;
  const prefix = modes.control ? "[1;5" : modes.applicationCursor ? "O" : "[";
  return ESC + prefix + ARROWS[key.direction];
}
