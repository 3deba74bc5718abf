/** xterm.js in an element, set up to agree with kaval. It knows nothing of connections. */
import { effect, signal } from "@preact/signals";
import { FitAddon } from "@xterm/addon-fit";
import { WebLinksAddon } from "@xterm/addon-web-links";
import { Terminal as Xterm } from "@xterm/xterm";
import "@xterm/xterm/css/xterm.css";
import { isTouch } from "../lib/device";
import { openUrl } from "../lib/safe-url";
import { fontSize, theme } from "../state/preferences";
import { copy, offerCopy, textOfOsc52 } from "./clipboard";
import { xtermTheme } from "./colours";
import { followKeyboardModes } from "./keyboard-modes";
import { SoftInput } from "./soft-keyboard";
import { scrollByTouch } from "./touch-scroll";
import { unicode } from "./unicode";

/** Debounce: a drag or a soft keyboard resizes the element many times, and the program is told once. */
const FIT_DEBOUNCE_MS = 120;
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

/** The emulators that are on the page, by terminal id. */
export const emulators = signal<ReadonlyMap<string, Emulator>>(new Map());

export class Emulator {
  readonly xterm: Xterm;
  /** Only on touch devices. */
  readonly softInput: SoftInput | undefined;
  readonly isSearching = signal(false);

  private readonly lifetime = new AbortController();
  /** Aborted by dispose(). */
  readonly abortSignal = this.lifetime.signal;

  constructor(element: HTMLElement, private readonly id: string) {
    const xterm = (this.xterm = new Xterm({
      allowProposedApi: true,
      scrollback: HISTORY_ROWS,
      fontFamily: getComputedStyle(element).getPropertyValue("--mono"),
      fontSize: fontSize.peek(),
      theme: xtermTheme(theme.peek()),
      macOptionClickForcesSelection: true,
      linkHandler: {
        activate: (_, url) => openUrl(url),
        hover: (_, url) => (element.title = url),
        leave: () => (element.title = ""),
      },
    }));
    xterm.unicode.register(unicode);
    xterm.unicode.activeVersion = unicode.version;
    xterm.loadAddon(new WebLinksAddon((_, url) => openUrl(url)));
    xterm.open(element);
    const { _core: core } = xterm as unknown as { _core: Core };
    correctPointerForZoom(core);
    avoidEraseCrash(xterm, core);
    this.handleShiftEnter();
    this.handleOsc52(element);
    this.keepFitted(element);
    scrollByTouch(xterm, element, this.abortSignal);
    if (xterm.textarea) xterm.textarea.tabIndex = -1; // Tab must not enter the terminal, as it could not leave again.
    this.softInput = isTouch.peek() && xterm.textarea ? new SoftInput(xterm, xterm.textarea, (text) => this.paste(text)) : undefined;
    this.softInput?.listen(element, this.abortSignal);
    Object.assign(element, { xterm }); // for tests, and for scripts that drive the page
    emulators.value = new Map(emulators.peek()).set(id, this);
  }

  dispose(): void {
    const rest = new Map(emulators.peek());
    if (rest.get(this.id) === this && rest.delete(this.id)) emulators.value = rest;
    this.lifetime.abort();
    this.xterm.dispose();
  }

  /** Escapes are removed, so that the text cannot end a bracketed paste early and have its rest run. */
  paste(text: string): void {
    this.xterm.paste(text.replaceAll("\x1b", ""));
  }

  private handleShiftEnter(): void {
    const shiftEnter = followKeyboardModes(this.xterm);
    this.xterm.attachCustomKeyEventHandler((event) => {
      const isShiftEnter = event.key === "Enter" && event.shiftKey && !event.ctrlKey && !event.altKey && !event.metaKey;
      if (!isShiftEnter || event.isComposing) return true;
      event.preventDefault();
      if (event.type === "keydown") this.xterm.input(shiftEnter());
      return false;
    });
  }

  /** Only the terminal that has the keyboard may set the clipboard without asking. */
  private handleOsc52(element: HTMLElement): void {
    this.xterm.parser.registerOscHandler(52, (data) => {
      const text = textOfOsc52(data);
      if (text) void (element.contains(document.activeElement) ? copy : offerCopy)(text);
      return true;
    });
  }

  private keepFitted(element: HTMLElement): void {
    const fitter = new FitAddon();
    let timer: number | undefined;
    const fitSoon = (): void => {
      clearTimeout(timer);
      timer = setTimeout(() => element.clientHeight && fitter.fit(), FIT_DEBOUNCE_MS);
    };
    const observer = new ResizeObserver(fitSoon);
    const stop = effect(() => {
      this.xterm.options = { fontSize: fontSize.value, theme: xtermTheme(theme.value) };
      fitSoon();
    });

    this.xterm.loadAddon(fitter);
    fitter.fit();
    observer.observe(element);
    this.abortSignal.addEventListener("abort", () => {
      stop();
      observer.disconnect();
      clearTimeout(timer);
    });
  }
}
