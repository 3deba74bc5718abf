/** Lets a pane scroll through all of its terminal's history.
 *
 * A terminal that has ended is shown by a Pager alone. A live one is shown by its mirror, the xterm.js that kaval writes
 * to, which holds only the latest lines. A Pager in a HistoryCover takes over from the mirror, at the same place:
 *
 *   - when the user scrolls near to the mirror's top, or jumps to a line that it does not hold;
 *   - at a repaint, a resize or much output, if the mirror is scrolled back.
 *
 * The mirror takes over again when the user scrolls down into its lines, or types. */
import { signal } from "@preact/signals";
import { messageOf, toast } from "../ui/Toast";
import type { Emulator } from "./emulator";
import { linkFiles } from "./file-links";
import { HistoryCover } from "./history-cover";
import type { HistorySource } from "./history-window";
import { END, isAtBottom, LineIndex, type Place, START } from "./line-index";
import { Pager, RESET_AND_HIDE_CURSOR } from "./pager";
import { programScrolls } from "./touch-scroll";

/** The pager takes over this far below the mirror's top, so that it is ready before the user gets there. */
const HANDOVER_ROWS = 200;
/** It also takes over after this much output, before more can push the lines in view out of the mirror. */
const HANDOVER_NEW_LINES = 500;
const FOCUS_REPORTS = ["\x1b[I", "\x1b[O"];

export class History {
  readonly isScrolledBack = signal(false);
  /** Rises whenever the lines in view may have changed, once a frame at most. */
  readonly changes = signal(0);

  private pager: Pager | undefined;
  private cover: HistoryCover | undefined;
  /** The calls of goTo() that are still reading. Scrolling and repaints must not cancel those. */
  private jumps = 0;
  private isMouseDown = false;
  private hasScrolledDown = false;
  /** Set when a read or a handover has come to nothing, so that it is not repeated in every frame. */
  private waitsForUser = false;
  /** The mirror's `screenLine` at the first output since it was scrolled back. */
  private scrolledBackAt: number | undefined;
  private frame = 0;

  constructor(
    readonly source: HistorySource,
    private readonly emulator: Emulator,
    private readonly element: HTMLElement,
    private readonly isLive: boolean,
  ) {
    const { xterm, abortSignal } = emulator;
    if (isLive) {
      xterm.onScroll(() => this.updateSoon());
      xterm.onWriteParsed(() => this.onOutput());
      xterm.onData((text) => FOCUS_REPORTS.includes(text) || this.uncover());
      emulator.beforeRedraw = () => this.keepPlace();
    } else {
      this.pager = new Pager(source, xterm, (rows) => this.updateSoon(rows));
    }
    emulator.goToStart = () => this.jump(START);

    const options = { capture: true, signal: abortSignal };
    const onPointer = ({ type, pointerType }: PointerEvent): void => {
      this.isMouseDown = type === "pointerdown" && pointerType === "mouse";
      this.updateSoon();
    };
    for (const type of ["keydown", "wheel", "pointerdown"]) element.addEventListener(type, () => (this.waitsForUser = false), options);
    element.addEventListener("keydown", (event) => this.onKeyDown(event), options);
    element.addEventListener("wheel", (event) => this.onWheel(event), { ...options, passive: true });
    element.addEventListener("pointerdown", onPointer, options);
    for (const type of ["pointerup", "pointercancel"] as const) addEventListener(type, onPointer, options);
    const stop = emulator.isSearching.subscribe(() => this.updateSoon());
    abortSignal.addEventListener("abort", () => {
      stop();
      this.uncover();
      this.pager?.close();
      cancelAnimationFrame(this.frame);
    });
  }

  /** Of the xterm.js that is shown, if its lines have numbers now. */
  index(): LineIndex | undefined {
    return this.shownPager() ? this.pager?.index : this.mirrorIndex();
  }

  /** The top of the view, or END unless it is scrolled back. */
  place(): Place {
    const { xterm } = this.emulator;
    const inMirror = () => (isAtBottom(xterm) ? undefined : this.mirrorIndex()?.placeAt(xterm.buffer.active.viewportY));
    return this.shownPager()?.place ?? inMirror() ?? END;
  }

  /** Put a place at the top of the view. Returns false if that failed, or the user has gone elsewhere meanwhile. */
  async goTo(place: Place): Promise<boolean> {
    if (this.isLive && place === END) {
      this.uncover();
      this.emulator.xterm.scrollToBottom();
      return true;
    }
    this.jumps++;
    const isThere = await this.readInPager(place).finally(() => this.jumps--);
    if (isThere) this.showCover();
    return isThere;
  }

  /** For a button or a menu. The terminal gets the keyboard, as the wheel scrolls only the one that has it. */
  jump(place: Place): void {
    this.emulator.focusSoon();
    void this.goTo(place);
  }

  /** Scroll the xterm.js that is shown. Unlike the user's scrolling, this never hands back to the mirror. */
  scrollToRow(row: number): void {
    this.emulator.shown.peek().scrollToLine(row);
    this.hasScrolledDown = false;
  }

  private shownPager(): Pager | undefined {
    return this.pager?.xterm === this.emulator.shown.peek() ? this.pager : undefined;
  }

  private mirrorIndex(): LineIndex | undefined {
    const { xterm, screenLine } = this.emulator;
    return screenLine === undefined ? undefined : LineIndex.ofMirror(xterm, screenLine);
  }

  private async readInPager(place: Place): Promise<boolean> {
    if (!this.pager) {
      this.cover = new HistoryCover(this.emulator, this.element);
      this.pager = new Pager(this.source, this.cover.xterm, (rows) => this.updateSoon(rows));
      linkFiles(this.cover.xterm, this.source.host, this.source.id);
    }
    const { pager } = this;
    return pager.goTo(place).catch((error: unknown) => {
      if (pager !== this.pager || this.emulator.abortSignal.aborted) return false;
      if (!this.isLive && !pager.index) pager.xterm.write(`${RESET_AND_HIDE_CURSOR}(${messageOf(error)})`);
      else this.report(error);
      if (!this.shownPager()) this.uncover();
      return false;
    });
  }

  private report(error: unknown): void {
    this.waitsForUser = true;
    toast("Could not read the history", { key: "history", tone: "warning", detail: messageOf(error) });
  }

  private showCover(): void {
    this.cover?.show();
    if (this.cover) this.emulator.xterm.scrollToBottom();
    this.updateSoon();
  }

  private uncover(): void {
    if (!this.cover) return;
    this.pager?.close();
    this.cover.dispose();
    this.pager = this.cover = undefined;
    this.updateSoon();
  }

  private keepPlace(): void {
    const place = this.shownPager() || this.jumps ? END : this.place();
    if (place !== END) void this.goTo(place);
  }

  private onOutput(): void {
    const { xterm, screenLine = 0 } = this.emulator;
    this.scrolledBackAt = isAtBottom(xterm) ? undefined : (this.scrolledBackAt ?? screenLine);
    if (screenLine - (this.scrolledBackAt ?? screenLine) > HANDOVER_NEW_LINES) {
      this.scrolledBackAt = undefined;
      this.keepPlace();
    }
    this.updateSoon();
  }

  /** The mirror goes on scrolling while the pager reads, so the pager then catches up with it. */
  private async takeOverFromMirror(): Promise<void> {
    if (!(await this.readInPager(this.place()))) return;
    const [place, pager] = [this.place(), this.pager];
    if (pager?.index?.has(place.line)) {
      pager.xterm.scrollToLine(pager.index.positionOf(place).y);
      this.hasScrolledDown = false;
      this.showCover();
    } else {
      this.waitsForUser = true;
      this.uncover();
    }
  }

  private handBackToMirror(pager: Pager): void {
    const { xterm } = this.emulator;
    const top = pager.index?.placeAt(pager.xterm.buffer.active.viewportY);
    const index = xterm.buffer.active.type === "normal" ? this.mirrorIndex() : undefined;
    const row = top && index?.has(top.line) ? index.positionOf(top).y : undefined;
    const isWellInside = row !== undefined && row > 2 * HANDOVER_ROWS && !pager.xterm.hasSelection();
    if (!top || !(isWellInside || pager.isAtEnd())) return;
    this.waitsForUser = !isWellInside;
    this.uncover();
    xterm.scrollToLine(Math.min(row ?? Infinity, xterm.buffer.active.baseY));
  }

  private updateSoon(rowsDown = 0): void {
    if (rowsDown) this.hasScrolledDown = rowsDown > 0;
    this.frame ||= requestAnimationFrame(() => {
      this.frame = 0;
      // Replacing the lines would end a drag of the scroll bar or of a selection.
      if (!this.isMouseDown) this.followScrolling();
      this.isScrolledBack.value = this.isLive ? !!this.shownPager() || !isAtBottom(this.emulator.xterm) : !this.pager?.isAtEnd();
      this.changes.value++;
    });
  }

  private followScrolling(): void {
    const { xterm, screenLine, isSearching } = this.emulator;
    const [pager, hasScrolledDown] = [this.shownPager(), this.hasScrolledDown];
    this.hasScrolledDown = false;
    if (pager) {
      // At the end the pager would hide new output. It stays there only to show a match.
      const isDone = hasScrolledDown || (pager.isAtEnd() && !isSearching.peek());
      if (this.isLive && isDone && !this.jumps) this.handBackToMirror(pager);
      if (!this.waitsForUser) this.pager?.readAhead(screenLine).catch((error: unknown) => this.report(error));
    } else if (!this.pager && !this.waitsForUser && !isAtBottom(xterm) && xterm.buffer.active.viewportY < HANDOVER_ROWS) {
      const hasOlder = (this.mirrorIndex()?.placeAt(0).line ?? 0) > 0;
      if (hasOlder) void this.takeOverFromMirror();
    }
  }

  /** For a mirror that holds no history, as when it shows pictures or the alternate screen. */
  private async scrollUpFromEnd(rows: number): Promise<void> {
    if (this.cover || !(await this.readInPager(END))) return;
    this.pager?.xterm.scrollLines(-rows);
    this.showCover();
  }

  private onWheel({ deltaY }: WheelEvent): void {
    const { xterm, screenLine } = this.emulator;
    const { baseY } = xterm.buffer.active;
    if (this.shownPager()) this.updateSoon(deltaY);
    else if (deltaY < 0 && !baseY && !programScrolls(xterm) && screenLine !== 0) void this.scrollUpFromEnd(1);
  }

  private onKeyDown(event: KeyboardEvent): void {
    if (!event.shiftKey || event.ctrlKey || event.altKey || event.metaKey) return;
    const xterm = this.emulator.shown.peek();
    // Programs get Shift+Home and Shift+End while the user is at the live screen.
    const isReading = !this.isLive || !!this.shownPager() || !isAtBottom(xterm);
    if (event.key === "PageUp" && !isReading && !xterm.buffer.active.baseY) {
      void this.scrollUpFromEnd(xterm.rows - 1);
    } else if (event.key === "PageUp" || event.key === "PageDown") {
      const pages = event.key === "PageUp" ? -1 : 1;
      xterm.scrollPages(pages);
      this.updateSoon(pages);
    } else if (isReading && (event.key === "Home" || event.key === "End")) {
      void this.goTo(event.key === "Home" ? START : END);
    } else {
      return;
    }
    event.preventDefault();
    event.stopPropagation();
  }
}
