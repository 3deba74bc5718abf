/** Find in one terminal. padi searches all of the history for the lines that match, and the pane goes to each in turn. */
import { effect, signal } from "@preact/signals";
import { messageOf } from "../ui/Toast";
import type { Emulator } from "./emulator";
import type { History } from "./history";
import { END, type Place } from "./line-index";
import { highlightMatches, type Match, matchesAt } from "./match-highlights";

/** Only this many of the newest matching lines are counted. */
const COUNTED_MAX = 1000;
const ANSWER_BYTES = 2 << 20;

export type Direction = "earlier" | "later";

interface Search {
  /** It means the same to PCRE2 as to JavaScript. */
  pattern: RegExp;
  /** The matching lines, newest first, and whether there are older ones. */
  counted?: { lines: number[]; truncated: boolean };
  current?: Place;
}

export class Finder {
  readonly status = signal("");
  /** Says why some of the history was not searched. */
  readonly note = signal("");

  private search: Search | undefined;
  /** Steps run one at a time, and those of an earlier text are skipped, so fast typing does not pile up searches. */
  private steps = Promise.resolve();
  private readonly moves = signal(0);
  private readonly stopHighlights: () => void;

  constructor(private readonly emulator: Emulator, private readonly history: History) {
    this.stopHighlights = effect(() => {
      void [history.changes.value, this.moves.value];
      return this.highlight();
    });
  }

  dispose(): void {
    this.search = undefined;
    this.stopHighlights();
  }

  /** Go to the newest match. Case matters only if the text has a capital. */
  start(text: string): void {
    const source = text.replace(/[\\^$.*+?()[\]{}|]/g, "\\$&");
    this.search = text ? { pattern: new RegExp(source, text === text.toLowerCase() ? "giu" : "gu") } : undefined;
    this.status.value = text && "Searching…";
    if (!text) this.note.value = "";
    this.moves.value++;
    this.step("earlier");
  }

  /** Past the last match in that direction, it starts again from the other end. */
  step(direction: Direction): void {
    const { search } = this;
    this.steps = this.steps
      .then(() => search && search === this.search ? this.move(search, direction) : undefined)
      .catch((error: unknown) => {
        if (search !== this.search) return;
        this.status.value = "Failed";
        this.note.value = messageOf(error);
      });
  }

  private async move(search: Search, direction: Direction): Promise<void> {
    if (this.moveWithinLine(search, direction)) return;
    const from = search.current?.line;
    const next = from === undefined ? undefined : await this.nextLine(search, direction, from);
    // Output since the count may have added matches.
    if (next === undefined || next > (search.counted?.lines[0] ?? -1)) {
      const { lines, truncated, outputLost } = await this.grep(search, { before: END.line }, COUNTED_MAX);
      search.counted = { lines, truncated };
      if (search === this.search) this.note.value = outputLost ? "Some history is gone, and was not searched." : "";
    }
    const { lines = [], truncated } = search.counted ?? {};
    const line = next ?? (direction === "later" && from !== undefined ? await this.nextLine(search, direction, -1) : lines[0]);
    if (search !== this.search) return;
    search.current = undefined;
    if (line !== undefined) await this.showLine(search, line, direction);
    if (search !== this.search) return;

    const [rank, count] = [lines.indexOf(line ?? -1) + 1, `${lines.length}${truncated ? "+" : ""}`];
    this.status.value = line === undefined ? "No match" : rank ? `${rank} of ${count}` : count;
    this.moves.value++;
  }

  private async grep({ pattern }: Search, where: { from: number } | { before: number }, max: number) {
    const { host, id } = this.history.source;
    const query = { ids: [id], pattern: pattern.source, ignoreCase: pattern.ignoreCase, maxBytes: ANSWER_BYTES };
    const { matches, truncated, unread, outputLost } = await host.call("screen_grep", { ...query, ...where, max });
    if (unread?.[0]) throw new Error(unread[0].message);
    return { lines: matches.map(({ topLine }) => topLine), truncated, outputLost };
  }

  private async nextLine(search: Search, direction: Direction, line: number): Promise<number | undefined> {
    const lines = search.counted?.lines ?? [];
    const at = lines.indexOf(line);
    const counted = at < 0 ? undefined : lines[direction === "earlier" ? at + 1 : at - 1];
    return counted ?? (await this.grep(search, direction === "earlier" ? { before: line } : { from: line + 1 }, 1)).lines[0];
  }

  /** The matches of a line in the order of a direction, if the xterm.js that is shown holds that line. */
  private matchesIn({ pattern }: Search, line: number, direction: Direction): Match[] {
    const index = this.history.index();
    if (!index?.has(line)) return [];
    const matches = matchesAt(this.emulator.shown.peek(), index.positionOf({ line, cell: 0 }).y, pattern);
    return direction === "earlier" ? matches.reverse() : matches;
  }

  private moveWithinLine(search: Search, direction: Direction): boolean {
    const { current } = search;
    if (!current) return false;
    const matches = this.matchesIn(search, current.line, direction);
    const at = matches.findIndex(this.isAt(current));
    const next = at < 0 ? undefined : matches[at + 1];
    if (next) this.showMatch(search, next);
    return next !== undefined;
  }

  private async showLine(search: Search, line: number, direction: Direction): Promise<void> {
    search.current = { line, cell: 0 };
    if (!this.matchesIn(search, line, direction).length) await this.history.goTo(search.current);
    const [match] = this.matchesIn(search, line, direction);
    if (match && search === this.search) this.showMatch(search, match);
  }

  private showMatch(search: Search, { start }: Match): void {
    const xterm = this.emulator.shown.peek();
    const { viewportY, baseY } = xterm.buffer.active;
    const centred = Math.min(Math.max(start.y - Math.floor(xterm.rows / 2), 0), baseY);
    // The search bar hides the top rows.
    const isInView = start.y >= viewportY + 4 && start.y < viewportY + xterm.rows;
    search.current = this.history.index()?.placeAt(start.y, start.x);
    if (!isInView) this.history.scrollToRow(centred);
    this.moves.value++;
  }

  private isAt(place: Place | undefined): (match: Match) => boolean {
    const index = place && this.history.index();
    const position = place && index?.has(place.line) ? index.positionOf(place) : undefined;
    return ({ start }) => start.x === position?.x && start.y === position.y;
  }

  private highlight(): (() => void) | undefined {
    const xterm = this.emulator.shown.value;
    return this.search && highlightMatches(xterm, this.search.pattern, this.isAt(this.search.current));
  }
}
