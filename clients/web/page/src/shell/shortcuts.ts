/** The page's keys. Each is Ctrl+Shift, or on Apple's keyboards Cmd+Shift, with a key for which a
 * terminal sends nothing, so no program loses one. */
import { isApple } from "../state/device";
import type { MenuAction } from "../ui/Menu";

export type Command = MenuAction & { id: string };

/** By the id of a command. */
const KEYS: Partial<Record<string, string>> = {
  palette: "K",
  new: "E",
  split: "D",
  find: "F",
  copy: "C",
  maximise: "M",
  attend: "A",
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

/** The id of the command that the event calls for. A layout without Latin letters goes by the key's place. */
export function shortcutOf(event: KeyboardEvent): string | undefined {
  if (!event.shiftKey || event.altKey || event.metaKey !== isApple || event.ctrlKey === isApple) return undefined;
  const key = /^[a-z]$/i.test(event.key) ? event.key.toUpperCase() : (CODES[event.code] ?? event.code.replace("Key", ""));
  return Object.keys(KEYS).find((id) => KEYS[id] === key);
}
