// The bytes that the key bar's keys send, as a keyboard attached to xterm would send them.

const ESC = "\x1b";
const ARROWS = { up: "A", down: "B", right: "C", left: "D" } as const;

export type Key =
  | { readonly kind: "text"; readonly text: string }
  | { readonly kind: "arrow"; readonly direction: keyof typeof ARROWS };

export interface KeyModes {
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

/** Holds Ctrl for the first character. One that has no control code is sent as it is. */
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

/** What must be typed to turn one text into another, with the cursor at the end of both. */
export function editBetween(before: string, after: string): { erased: number; added: string } {
  const old = Array.from(before);
  const now = Array.from(after);
  let same = 0;
  while (same < old.length && old[same] === now[same]) same++;
  return { erased: old.length - same, added: now.slice(same).join("") };
}
