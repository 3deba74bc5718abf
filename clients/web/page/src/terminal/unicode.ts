/** kaval's widths and clusters for xterm.js, so that both put each character in the same cell. */
import type { IUnicodeVersionProvider } from "@xterm/xterm";
import table from "kolu:unicode-table";

// As in kaval/vt/unicode_class.h.
const [WIDTH, PICTOGRAPH, MODIFIER, REGIONAL, KEYCAP, EMOJI_STYLE] = [3, 4, 8, 16, 32, 64] as const;
const ZWJ = 0x200d;

// xterm.js passes one number from each character to the next: state << 3 | width << 1 | joined. Our state is the class
// of the cluster's base character, with these flags.
const [AFTER_ZWJ, GROWN, STARTED] = [128, 256, 512] as const;

const classes = new Uint8Array(0x110000);
table.ranges.forEach(([first, value], i) => classes.fill(value, first, table.ranges[i + 1]?.[0]));

function wantedBase(value: number, state: number): number {
  if (value & EMOJI_STYLE) return PICTOGRAPH | KEYCAP;
  if (value & MODIFIER || (value & PICTOGRAPH && state & AFTER_ZWJ)) return PICTOGRAPH;
  return value & REGIONAL && !(state & GROWN) ? REGIONAL : 0;
}

export const unicode: IUnicodeVersionProvider = {
  version: "kolu",
  wcwidth: (code) => ((classes[code] ?? 1) & WIDTH) as 0 | 1 | 2,
  charProperties(code, preceding) {
    const value = classes[code] ?? 1;
    const state = preceding >> 3;
    const widens = state & wantedBase(value, state);
    if (!state || (!widens && value & WIDTH)) return ((value | STARTED) << 3) | ((value & WIDTH) << 1);
    const grown = (state & ~AFTER_ZWJ) | GROWN | (code === ZWJ ? AFTER_ZWJ : 0);
    return (grown << 3) | (widens ? 2 << 1 : preceding & (WIDTH << 1)) | 1;
  },
};
