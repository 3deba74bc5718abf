/** The terminals' colours. The backgrounds are --terminal of ui/base.css. */
import type { ITheme } from "@xterm/xterm";

const HUES = ["black", "red", "green", "yellow", "blue", "magenta", "cyan", "white"];
/** In the order of the wire's `facts.colours`. */
const NAMES = [
  ...HUES,
  ...HUES.map((hue) => `bright${hue.replace(/./, (first) => first.toUpperCase())}`),
  ...["foreground", "background", "cursor"],
];

export const COLOURS = {
  dark: [
    ...[0x2a303c, 0xf27878, 0x6fd39b, 0xe9c46f, 0x7aa7ff, 0xc49bf5, 0x62cfd6, 0xc9ced8],
    ...[0x7d8799, 0xff9a9a, 0x93e8b8, 0xf7d98f, 0xa0c0ff, 0xdab9ff, 0x8ee4e9, 0xf4f6fa],
    ...[0xdde1e8, 0x101318, 0x7aa7ff],
  ],
  light: [
    ...[0x1b2029, 0xbf2a35, 0x17753f, 0x8a6100, 0x2458cf, 0x8240c4, 0x0d7280, 0xb9bfca],
    ...[0x667085, 0xd93a45, 0x1f8a4d, 0x9e7200, 0x3a70ea, 0x9a58dc, 0x168797, 0xf4f6fa],
    ...[0x1b2029, 0xffffff, 0x2458cf],
  ],
};

export function xtermTheme(name: keyof typeof COLOURS): ITheme {
  const named = NAMES.map((each, i) => [each, `#${COLOURS[name][i]?.toString(16).padStart(6, "0")}`] as const);
  const theme: ITheme = Object.fromEntries(named);
  return { ...theme, cursorAccent: theme.background, selectionBackground: `${theme.blue}55` };
}
