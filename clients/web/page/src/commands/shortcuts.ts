/** The keyboard shortcuts. Each is Ctrl+Shift, or Cmd+Shift on Apple's keyboards, with a key. A terminal sends nothing
 * for those combinations, so no program loses a key. */
import { isApple } from "../lib/device";
import type { MenuAction } from "../ui/Menu";

export type Command = MenuAction & { id: string };

/** From the id of a command to its key. */
const KEYS: Partial<Record<string, string>> = {
  palette: "K",
  new: "E",
  split: "D",
  find: "F",
  copy: "C",
  maximise: "M",
  nextAgent: "A",
  previous: ",",
  next: ".",
  dock: "B",
  leave: "L",
  panel: "G",
};
const CODES: Partial<Record<string, string>> = { Comma: ",", Period: "." };

export function shortcutLabel(id: string): string | undefined {
  return KEYS[id] && `${isApple ? "⇧⌘" : "Ctrl+Shift+"}${KEYS[id]}`;
}

export const withShortcut = (command: Command): Command => ({ ...command, hint: shortcutLabel(command.id) });

/** The id of the key press's command. On a layout without Latin letters, the key's position decides. */
export function shortcutOf(event: KeyboardEvent): string | undefined {
  if (!event.shiftKey || event.altKey || event.metaKey !== isApple || event.ctrlKey === isApple) return undefined;
  const key = /^[a-z]$/i.test(event.key) ? event.key.toUpperCase() : (CODES[event.code] ?? event.code.replace("Key", ""));
  return Object.keys(KEYS).find((id) => KEYS[id] === key);
}
