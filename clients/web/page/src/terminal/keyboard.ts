/** What xterm.js lacks of modern keyboards: an Enter with Shift that differs from Enter. */
import type { Terminal as Xterm } from "@xterm/xterm";

/** Follows what the program has asked for. Returns what gives the bytes of Shift+Enter. */
export function followKeyboardModes(xterm: Xterm): () => string {
  let kitty: number[] = [];
  let modifyOtherKeys = 0;
  const on = (prefix: string, final: string, handle: (params: number[]) => void): void => {
    xterm.parser.registerCsiHandler({ prefix, final }, (params) => {
      handle(params.flat());
      return true;
    });
  };

  on(">", "u", ([flags = 0]) => (kitty = [...kitty.slice(-15), flags]));
  on("<", "u", ([count]) => kitty.splice(-(count || 1)));
  on("=", "u", ([flags = 0, how]) => {
    const old = kitty.pop() ?? 0;
    kitty.push(how === 2 ? old | flags : how === 3 ? old & ~flags : flags);
  });
  on(">", "m", ([resource, level = 0]) => resource === 4 && (modifyOtherKeys = level));
  xterm.parser.registerEscHandler({ final: "c" }, () => {
    kitty = [];
    modifyOtherKeys = 0;
    return false;
  });
  // Agents take Alt+Enter for a line break too, and no shell runs its line for it.
  return () => (kitty.at(-1) ? "\x1b[13;2u" : modifyOtherKeys ? "\x1b[27;2;13~" : "\x1b\r");
}
