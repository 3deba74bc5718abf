/** What xterm.js lacks of modern keyboards: an Enter with Shift that differs from Enter. */
import type { Terminal as Xterm } from "@xterm/xterm";

/** KEYBOARD_DEPTH of kaval. */
const STACK_MAX = 15;

/** Follows what the program has asked for. Returns what gives the bytes of Shift+Enter. */
export function followKeyboardModes(xterm: Xterm): () => string {
  // As in kaval, each screen has a stack: flags that a full-screen program left must not reach the shell.
  let stacks = { normal: [] as number[], alternate: [] as number[] };
  const kitty = (): number[] => stacks[xterm.buffer.active.type];
  let modifyOtherKeys = 0;
  const on = (prefix: string, final: string, handle: (params: number[]) => void): void => {
    xterm.parser.registerCsiHandler({ prefix, final }, (params) => {
      handle(params.flat());
      return true;
    });
  };

  on(">", "u", ([flags = 0]) => kitty().push(flags) > STACK_MAX && kitty().shift());
  on("<", "u", ([count]) => kitty().splice(-(count || 1)));
  on("=", "u", ([flags = 0, how]) => {
    const old = kitty().pop() ?? 0;
    kitty().push(how === 2 ? old | flags : how === 3 ? old & ~flags : flags);
  });
  // kaval lets these two through only for modifyOtherKeys.
  on(">", "m", ([, level = 0]) => (modifyOtherKeys = level));
  on(">", "n", () => (modifyOtherKeys = 0));
  xterm.parser.registerCsiHandler({ intermediates: "!", final: "p" }, () => {
    modifyOtherKeys = 0;
    return false;
  });
  xterm.parser.registerEscHandler({ final: "c" }, () => {
    stacks = { normal: [], alternate: [] };
    modifyOtherKeys = 0;
    return false;
  });
  // Agents take Alt+Enter for a line break too, and no shell runs its line for it.
  return () => (kitty().at(-1) ? "\x1b[13;2u" : modifyOtherKeys ? "\x1b[27;2;13~" : "\x1b\r");
}
