/** A pane's xterm.js, with its keyboard, its clipboard and its size. It knows nothing of connections. */
import { type Signal, signal } from "@preact/signals";
import { FitAddon } from "@xterm/addon-fit";
import type { Terminal as Xterm } from "@xterm/xterm";
import { isTouch } from "../lib/device";
import { fontSize } from "../state/preferences";
import { copy, offerCopy, textOfOsc52 } from "./clipboard";
import { followKeyboardModes } from "./keyboard-modes";
import { openXterm } from "./open-xterm";
import { SoftInput } from "./soft-keyboard";
import { scrollByTouch } from "./touch-scroll";

/** Debounce: a drag or a soft keyboard resizes the element many times, and the program is told once. */
const FIT_DEBOUNCE_MS = 120;

/** The emulators that are on the page, by terminal id. */
export const emulators = signal<ReadonlyMap<string, Emulator>>(new Map());

export class Emulator {
  readonly xterm: Xterm;
  /** Only on touch devices. */
  readonly softInput: SoftInput | undefined;
  readonly isSearching = signal(false);
  /** The xterm.js that the user sees: `xterm`, unless one with older history covers it. */
  readonly shown: Signal<Xterm>;
  /** The number of the first line that ends on the screen. Undefined while xterm's lines are not the terminal's. */
  screenLine: number | undefined;
  /** Called before a repaint, a resize or a burst of output, each of which can lose the position that xterm is scrolled to. */
  beforeRedraw: (() => void) | undefined;
  /** Set by the pane's History. */
  goToStart: (() => void) | undefined;

  private readonly lifetime = new AbortController();
  /** Aborted by dispose(). */
  readonly abortSignal = this.lifetime.signal;

  constructor(element: HTMLElement, private readonly id: string) {
    const xterm = (this.xterm = openXterm(element));
    this.shown = signal(xterm);
    this.handleShiftEnter();
    this.handleOsc52(element);
    this.keepFitted(element);
    scrollByTouch(this.shown, element, this.abortSignal);
    this.softInput = isTouch.peek() && xterm.textarea ? new SoftInput(xterm, xterm.textarea, (text) => this.paste(text)) : undefined;
    this.softInput?.listen(element, this.abortSignal);
    emulators.value = new Map(emulators.peek()).set(id, this);
  }

  dispose(): void {
    const rest = new Map(emulators.peek());
    if (rest.get(this.id) === this && rest.delete(this.id)) emulators.value = rest;
    this.lifetime.abort();
    this.xterm.dispose();
  }

  /** Deferred until a closing menu or dialog has given the focus back. A soft keyboard opens only on a tap. */
  focusSoon(): void {
    if (!isTouch.peek()) setTimeout(() => this.abortSignal.aborted || this.xterm.focus());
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
    const fit = (): void => {
      const size = element.clientHeight ? fitter.proposeDimensions() : undefined;
      if (!size || (size.cols === this.xterm.cols && size.rows === this.xterm.rows)) return;
      this.beforeRedraw?.();
      this.screenLine = undefined;
      fitter.fit();
    };
    const fitSoon = (): void => {
      clearTimeout(timer);
      timer = setTimeout(fit, FIT_DEBOUNCE_MS);
    };
    const observer = new ResizeObserver(fitSoon);
    const stop = fontSize.subscribe(fitSoon);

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
