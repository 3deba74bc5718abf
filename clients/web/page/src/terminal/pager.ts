/** Shows any part of a terminal's history in an xterm.js, and reads more of it as the view nears an end of what it holds.
 *
 * xterm.js cannot insert lines at the top. So each change of the window, and each resize, writes all the window's lines
 * afresh and scrolls back to the same place, before the browser draws its next frame. */
import type { Terminal as Xterm } from "@xterm/xterm";
import {
  type HistorySource, type HistoryWindow, linesWithNotes, PAGE_LINES, readAround, withNewer, withOlder,
} from "./history-window";
import { END, isAtBottom, LineIndex, type Place } from "./line-index";

/** The next page is read when the view is this near to an end of the window. */
const READ_AHEAD_ROWS = 300;
/** Lines that are further than this behind the view are then dropped, which bounds the memory. */
const KEPT_ROWS = 3000;
export const RESET_AND_HIDE_CURSOR = "\x1bc\x1b[?25l";

export class Pager {
  /** Undefined until the first window is drawn, and from a resize until the next. */
  index: LineIndex | undefined;
  /** The top of the view. */
  place = END;

  private window: HistoryWindow | undefined;
  /** The read that is under way. A later one replaces it. */
  private reading: Promise<HistoryWindow> | undefined;
  private isClosed = false;

  /** `moved` is called after each scroll and each drawing, with the number of rows scrolled down. */
  constructor(
    private readonly source: HistorySource,
    readonly xterm: Xterm,
    private readonly moved: (rows: number) => void,
  ) {
    xterm.options.disableStdin = true;
    xterm.onScroll((row) => {
      if (!this.index) return;
      const rows = row - Math.min(this.index.positionOf(this.place).y, xterm.buffer.active.baseY);
      if (rows) this.place = this.isAtEnd() ? END : this.index.placeAt(row);
      moved(rows);
    });
    xterm.onResize(() => {
      this.index = undefined;
      if (this.window) void this.draw(this.window);
    });
  }

  /** The xterm.js is the caller's to dispose of. */
  close(): void {
    this.isClosed = true;
  }

  isAtEnd(): boolean {
    return this.window?.below !== "more" && isAtBottom(this.xterm);
  }

  /** Returns false if a later call or close() came first. */
  goTo(place: Place): Promise<boolean> {
    return this.show(readAround(this.source, place.line), place);
  }

  /** Read pages until the view is far from both ends. `screenLine` shows whether a live terminal has moved on. */
  async readAhead(screenLine = 0): Promise<void> {
    const { source, window, index, xterm } = this;
    if (!window || !index || this.reading) return;
    const { viewportY, baseY } = xterm.buffer.active;
    const hasNewer = window.below === "more" || screenLine > window.screenLine + PAGE_LINES;
    if (viewportY < READ_AHEAD_ROWS && window.above === "more") {
      await this.show(withOlder(source, window, index.placeAt(viewportY + KEPT_ROWS).line));
    } else if (baseY - viewportY < READ_AHEAD_ROWS && hasNewer) {
      this.place = index.placeAt(viewportY);
      await this.show(withNewer(source, window, index.placeAt(viewportY - KEPT_ROWS).line));
    }
  }

  private async show(reading: Promise<HistoryWindow>, place?: Place): Promise<boolean> {
    const isWanted = (): boolean => this.reading === reading && !this.isClosed;
    this.reading = reading;
    try {
      const window = await reading;
      if (isWanted()) await this.draw(window, place);
      return isWanted();
    } finally {
      if (this.reading === reading) this.reading = undefined;
    }
  }

  private draw(window: HistoryWindow, place?: Place): Promise<void> {
    const { xterm } = this;
    const lines = linesWithNotes(window);
    const text = lines.map((line) => line.text).join("\r\n");
    let selection: Place[] = [];

    this.window = window;
    // Room for every row, even if all the characters are wide.
    const rowsMax = lines.length + Math.ceil((2 * text.length) / (xterm.cols - 1));
    xterm.options.scrollback = Math.max(rowsMax, xterm.buffer.active.length);
    // Writes are queued, and the user can scroll and select until this one's turn comes.
    xterm.write("", () => {
      const [index, range] = [this.index, xterm.getSelectionPosition()];
      if (index && range) selection = [range.start, range.end].map(({ x, y }) => index.placeAt(y, x));
      this.index = undefined;
    });
    return new Promise((resolve) => {
      xterm.write(RESET_AND_HIDE_CURSOR + text, () => {
        resolve();
        if (this.isClosed) return;
        const index = LineIndex.ofLines(xterm, lines.map(({ number }) => number));
        const [start, end] = selection.map((each) => index.positionOf(each));
        this.place = place ?? this.place;
        xterm.scrollToLine(Math.min(index.positionOf(this.place).y, xterm.buffer.active.baseY));
        if (start && end && selection.every(({ line }) => index.has(line))) {
          xterm.select(start.x, start.y, (end.y - start.y) * xterm.cols + end.x - start.x);
        }
        this.index = index;
        this.moved(0);
      });
    });
  }
}
