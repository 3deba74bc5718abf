/** The keys that a soft keyboard lacks, for the focused terminal. */
import type { JSX } from "preact";
import { isTouch } from "../lib/device";
import { focusedTerminal } from "../state/focus";
import { emulators } from "../terminal/emulator";
import type { Key } from "../terminal/soft-key-encoding";
import "./phone.css";

const text = (bytes: string): Key => ({ kind: "text", text: bytes });

/** Each key has its label, its accessible name, and what it sends. In two rows, the arrows form the usual T. */
const KEYS: [label: string, name: string, key?: Key][] = [
  ["Esc", "Esc", text("\x1b")],
  ["^C", "Ctrl+C", text("\x03")],
  ["^D", "Ctrl+D", text("\x04")],
  ["`", "Backtick", text("`")],
  ["|", "Pipe", text("|")],
  ["↑", "Up", { kind: "arrow", direction: "up" }],
  ["~", "Tilde", text("~")],
  ["Ctrl", "Ctrl"],
  ["Tab", "Tab", text("\t")],
  ["⇧Tab", "Shift+Tab", text("\x1b[Z")],
  ["⏎", "Enter", text("\r")],
  ["←", "Left", { kind: "arrow", direction: "left" }],
  ["↓", "Down", { kind: "arrow", direction: "down" }],
  ["→", "Right", { kind: "arrow", direction: "right" }],
];

export function KeyBar(): JSX.Element | null {
  const terminal = focusedTerminal.value;
  const emulator = terminal?.state === "active" ? emulators.value.get(terminal.id) : undefined;
  const input = emulator?.softInput;
  if (!isTouch.value) return null;

  function press(key: Key | undefined): void {
    if (!input) return;
    if (key) return input.press(key);
    input.control.value = !input.control.value;
    emulator.xterm.focus();
  }

  // The bar stays even with no terminal, so that its coming and going resizes none. A press does not move the focus, so
  // the soft keyboard stays open.
  return (
    <div class="key-bar" role="toolbar" aria-label="Keys" onMouseDown={(event) => event.preventDefault()}>
      {input?.draft.value && <output class="key-draft">{input.draft.value}</output>}
      {KEYS.map(([label, name, key]) => (
        <button key={name} type="button" aria-label={name} aria-pressed={key ? undefined : input?.control.value} disabled={!input} onClick={() => press(key)}>
          {label}
        </button>
      ))}
    </div>
  );
}
