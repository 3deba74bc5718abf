/** xterm.js in an element, set up to agree with kaval. It knows nothing of connections. */
import { effect, signal } from "@preact/signals";
import { FitAddon } from "@xterm/addon-fit";
import { WebLinksAddon } from "@xterm/addon-web-links";
import { Terminal as Xterm } from "@xterm/xterm";
import "@xterm/xterm/css/xterm.css";
import { SoftInput } from "../phone/soft-input";
import { scrollByTouch } from "../phone/touch-scroll";
import { isTouch } from "../state/device";
import { fontSize, theme } from "../state/preferences";
import { openUrl } from "../ui/url";
import { copy, offerCopy, textOfOsc52 } from "./clipboard";
import { xtermTheme } from "./colours";
import { followKeyboardModes } from "./keyboard";
import { unicode } from "./unicode";

/** A drag or a soft keyboard changes the room many times, and the program is told once. */
const FIT_AFTER_MS = 120;
/** kaval's 10,000 lines, with room for their wrapping. */
const HISTORY_ROWS = 30_000;

type Pointing = { clientX: number; clientY: number };
type Locate = (event: Pointing, element: HTMLElement, ...rest: unknown[]) => unknown;

/** Parts of this are beyond the public API, which is why the version is pinned. */
interface Core {
  _mouseService: Record<"getCoords" | "getMouseReportCoords", Locate>;
  _inputHandler: { eraseInDisplay(params: { params: number[] }, ...rest: unknown[]): boolean };
}

/** xterm.js finds the cell under the pointer as if the canvas were never zoomed. */
function allowForZoom({ _mouseService: service }: Core): void {
  for (const name of ["getCoords", "getMouseReportCoords"] as const) {
    const locate = service[name].bind(service);
    service[name] = ({ clientX, clientY }, element, ...rest) => {
      const { left, top, width } = element.getBoundingClientRect();
      const zoom = width / element.offsetWidth || 1;
      return locate({ clientX: left + (clientX - left) / zoom, clientY: top + (clientY - top) / zoom }, element, ...rest);
    };
  }
}

/** xterm.js throws if `CSI 1 J` comes in the screen's last cell, where it erases the same as `CSI 2 J`. */
function mendErasing(xterm: Xterm, core: Core): void {
  xterm.parser.registerCsiHandler({ final: "J" }, ([how]) => {
    const { cursorX, cursorY } = xterm.buffer.active;
    const isAll = how === 1 && cursorY === xterm.rows - 1 && cursorX >= xterm.cols - 1;
    return isAll && core._inputHandler.eraseInDisplay({ params: [2] });
  });
}

export class Emulator {
  readonly xterm: Xterm;
  /** On touch devices. */
  readonly softInput: SoftInput | undefined;
  readonly isSearching = signal(false);

  private readonly lifetime = new AbortController();

  constructor(element: HTMLElement) {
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
    allowForZoom(core);
    mendErasing(xterm, core);
    this.takeKeys();
    this.takeCopies(element);
    this.follow(element);
    scrollByTouch(xterm, element, this.until);
    if (xterm.textarea) xterm.textarea.tabIndex = -1; // Tab would never get out again.
    this.softInput = isTouch.peek() && xterm.textarea ? new SoftInput(xterm, xterm.textarea, (text) => this.paste(text)) : undefined;
    this.softInput?.listen(element, this.until);
    Object.assign(element, { xterm }); // for tests, and for whoever drives the page
  }

  /** Aborts when it is disposed of. */
  get until(): AbortSignal {
    return this.lifetime.signal;
  }

  dispose(): void {
    this.lifetime.abort();
    this.xterm.dispose();
  }

  /** No text can end a bracketed paste early, and so be run. */
  paste(text: string): void {
    this.xterm.paste(text.replaceAll("\x1b", ""));
  }

  private takeKeys(): void {
    const shiftEnter = followKeyboardModes(this.xterm);
    this.xterm.attachCustomKeyEventHandler((event) => {
      const isShiftEnter = event.key === "Enter" && event.shiftKey && !event.ctrlKey && !event.altKey && !event.metaKey;
      if (!isShiftEnter || event.isComposing) return true;
      event.preventDefault();
      if (event.type === "keydown") this.xterm.input(shiftEnter());
      return false;
    });
  }

  /** Only the terminal in use may replace the clipboard unasked. */
  private takeCopies(element: HTMLElement): void {
    this.xterm.parser.registerOscHandler(52, (data) => {
      const text = textOfOsc52(data);
      if (text) void (element.contains(document.activeElement) ? copy : offerCopy)(text);
      return true;
    });
  }

  private follow(element: HTMLElement): void {
    const fitter = new FitAddon();
    let timer: number | undefined;
    const fitSoon = (): void => {
      clearTimeout(timer);
      timer = setTimeout(() => element.clientHeight && fitter.fit(), FIT_AFTER_MS);
    };
    const observer = new ResizeObserver(fitSoon);
    const stop = effect(() => {
      this.xterm.options = { fontSize: fontSize.value, theme: xtermTheme(theme.value) };
      fitSoon();
    });

    this.xterm.loadAddon(fitter);
    fitter.fit();
    observer.observe(element);
    this.until.addEventListener("abort", () => {
      stop();
      observer.disconnect();
      clearTimeout(timer);
    });
  }
}
