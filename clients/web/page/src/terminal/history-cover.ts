/** A second xterm.js that lies over a live terminal's, to show history. The one below keeps the keyboard and goes on
 * taking output. */
import type { Terminal as Xterm } from "@xterm/xterm";
import type { Emulator } from "./emulator";
import { openXterm } from "./open-xterm";

export class HistoryCover {
  readonly xterm: Xterm;

  private readonly element = document.createElement("div");
  private readonly lifetime = new AbortController();

  /** It is invisible until show(). */
  constructor(private readonly emulator: Emulator, parent: HTMLElement) {
    const { element, lifetime: { signal } } = this;
    const below = emulator.xterm;
    element.className = "pane-history";
    element.style.visibility = "hidden";
    parent.append(element);
    const xterm = (this.xterm = openXterm(element));

    xterm.resize(below.cols, below.rows);
    const resizes = below.onResize(({ cols, rows }) => xterm.resize(cols, rows));
    signal.addEventListener("abort", () => resizes.dispose());
    element.addEventListener("focusin", () => below.focus());
    // The browser's own Copy goes to the xterm.js that has the keyboard.
    const onCopy = (event: ClipboardEvent): void => {
      if (!xterm.hasSelection()) return;
      event.clipboardData?.setData("text/plain", xterm.getSelection());
      event.preventDefault();
    };
    parent.addEventListener("copy", onCopy, { signal });
  }

  show(): void {
    this.element.style.visibility = "";
    this.emulator.shown.value = this.xterm;
    this.emulator.xterm.clearSelection();
  }

  dispose(): void {
    this.emulator.shown.value = this.emulator.xterm;
    this.lifetime.abort();
    // The xterm.js below draws its new position only in the next frame, and this one may have work left for that frame.
    requestAnimationFrame(() => {
      this.element.remove();
      setTimeout(() => this.xterm.dispose());
    });
  }
}
