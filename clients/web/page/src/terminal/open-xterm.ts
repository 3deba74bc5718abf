/** xterm.js in an element, set up to agree with kaval and to follow the page's theme and text size. */
import { effect } from "@preact/signals";
import { WebLinksAddon } from "@xterm/addon-web-links";
import { Terminal as Xterm } from "@xterm/xterm";
import "@xterm/xterm/css/xterm.css";
import { openUrl } from "../lib/safe-url";
import { fontSize, theme } from "../state/preferences";
import { xtermTheme } from "./colours";
import { unicode } from "./unicode";

/** kaval's 10,000 lines, with room for their wrapping. */
const HISTORY_ROWS = 30_000;

type Pointer = { clientX: number; clientY: number };
type Locate = (event: Pointer, element: HTMLElement, ...rest: unknown[]) => unknown;

/** These are xterm.js's internals, which is why its version is pinned. */
interface Core {
  _mouseService: Record<"getCoords" | "getMouseReportCoords", Locate>;
  _inputHandler: { eraseInDisplay(params: { params: number[] }, ...rest: unknown[]): boolean };
}

/** xterm.js finds the cell under the pointer as if the canvas were never zoomed. */
function correctPointerForZoom({ _mouseService: service }: Core): void {
  for (const name of ["getCoords", "getMouseReportCoords"] as const) {
    const locate = service[name].bind(service);
    service[name] = ({ clientX, clientY }, element, ...rest) => {
      const { left, top, width } = element.getBoundingClientRect();
      const zoom = width / element.offsetWidth || 1;
      return locate({ clientX: left + (clientX - left) / zoom, clientY: top + (clientY - top) / zoom }, element, ...rest);
    };
  }
}

/** xterm.js throws on `CSI 1 J` in the screen's last cell, so do `CSI 2 J` there, which erases the same. */
function avoidEraseCrash(xterm: Xterm, core: Core): void {
  xterm.parser.registerCsiHandler({ final: "J" }, ([how]) => {
    const { cursorX, cursorY } = xterm.buffer.active;
    const isAll = how === 1 && cursorY === xterm.rows - 1 && cursorX >= xterm.cols - 1;
    return isAll && core._inputHandler.eraseInDisplay({ params: [2] });
  });
}

/** The caller disposes of it. */
export function openXterm(element: HTMLElement): Xterm {
  const xterm = new Xterm({
    allowProposedApi: true,
    scrollback: HISTORY_ROWS,
    fontFamily: getComputedStyle(element).getPropertyValue("--mono"),
    macOptionClickForcesSelection: true,
    linkHandler: {
      activate: (_, url) => openUrl(url),
      hover: (_, url) => (element.title = url),
      leave: () => (element.title = ""),
    },
  });
  const stop = effect(() => {
    xterm.options = { fontSize: fontSize.value, theme: xtermTheme(theme.value) };
  });
  xterm.loadAddon({ activate: () => undefined, dispose: stop });
  xterm.unicode.register(unicode);
  xterm.unicode.activeVersion = unicode.version;
  xterm.loadAddon(new WebLinksAddon((_, url) => openUrl(url)));
  xterm.open(element);
  const { _core: core } = xterm as unknown as { _core: Core };
  correctPointerForZoom(core);
  avoidEraseCrash(xterm, core);
  if (xterm.textarea) xterm.textarea.tabIndex = -1; // Tab must not enter the terminal, as it could not leave again.
  Object.assign(element, { xterm }); // for tests, and for scripts that drive the page
  return xterm;
}
