/** Tracks the kitty and modifyOtherKeys modes, which xterm.js lacks, so that Shift+Enter can differ from Enter. */
import type { Terminal as Xterm } from "@xterm/xterm";

/** KEYBOARD_DEPTH of kaval. */
const STACK_MAX = 15;

/** Returns a function that gives the bytes of Shift+Enter in the current mode. */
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
  // kaval passes these two sequences on only when they are about modifyOtherKeys.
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
  // Without either mode, send Alt+Enter: agents take that for a line break, and no shell runs its line for it.
  return () => (kitty().at(-1) ? "\x1b[13;2u" : modifyOtherKeys ? "\x1b[27;2;13~" : "\x1b\r");
}
