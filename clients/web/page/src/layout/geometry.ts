/** Rectangles on the canvas, in its own pixels. */

export type Rect = Record<"x" | "y" | "w" | "h", number>;

export const TILE = { w: 720, h: 460 };
export const MIN_SIZE = { w: 300, h: 160 };
const MAX_SIZE = 8000;
const MAX_COORDINATE = 1e6;
const GAP = 24;
const GROUP_GAP = 72;

export const clamp = (value: number, min: number, max: number): number => Math.min(Math.max(value, min), max);

export function overlap(a: Rect, b: Rect): boolean {
  return a.x < b.x + b.w && b.x < a.x + a.w && a.y < b.y + b.h && b.y < a.y + a.h;
}

export function bounds(rects: readonly Rect[]): Rect {
  const [x, y] = [Math.min(...rects.map((r) => r.x)), Math.min(...rects.map((r) => r.y))];
  return { x, y, w: Math.max(...rects.map((r) => r.x + r.w)) - x, h: Math.max(...rects.map((r) => r.y + r.h)) - y };
}

/** Validate a rectangle that any client may have stored, and clamp it to what can be shown. */
export function validRect(stored: Partial<Record<keyof Rect, unknown>> | undefined): Rect | undefined {
  const { x, y, w, h } = stored ?? {};
  const isNumber = (value: unknown): value is number => Number.isFinite(value);
  if (!isNumber(x) || !isNumber(y) || !isNumber(w) || !isNumber(h)) return undefined;
  return {
    x: Math.round(clamp(x, -MAX_COORDINATE, MAX_COORDINATE)),
    y: Math.round(clamp(y, -MAX_COORDINATE, MAX_COORDINATE)),
    w: Math.round(clamp(w, MIN_SIZE.w, MAX_SIZE)),
    h: Math.round(clamp(h, MIN_SIZE.h, MAX_SIZE)),
  };
}

/** Yields the free positions for a tile, in a square that grows right and down from a corner. `taken` may grow between
 * yields. */
export function* freePositions(corner: { x: number; y: number }, taken: readonly Rect[]): Generator<Rect, never> {
  for (let side = 0; ; side++) {
    for (let step = 0; step <= 2 * side; step++) {
      const [column, row] = step < side ? [side, step] : [step - side, side];
      const place = { x: corner.x + column * (TILE.w + GAP), y: corner.y + row * (TILE.h + GAP), ...TILE };
      if (!taken.some((each) => overlap(each, place))) yield place;
    }
  }
}

/** Lay tiles out in a roughly square grid. Each group starts a new row, and tiles keep their sizes. */
export function arrange(groups: readonly (readonly Rect[])[]): Rect[] {
  const columns = Math.ceil(Math.sqrt(groups.flat().length));
  const placed: Rect[] = [];
  let y = 0;
  for (const group of groups) {
    for (let first = 0; first < group.length; first += columns) {
      const row = group.slice(first, first + columns);
      let x = 0;
      for (const { w, h } of row) {
        placed.push({ x, y, w, h });
        x += w + GAP;
      }
      y += Math.max(...row.map(({ h }) => h)) + GAP;
    }
    y += GROUP_GAP - GAP;
  }
  return placed;
}
