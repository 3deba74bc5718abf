/** Follow a drag from its pointerdown event. `moved` gets the distance so far, and `done` runs at the end if the
 * pointer moved. */
export function drag(start: PointerEvent, moved: (dx: number, dy: number) => void, done?: () => void): void {
  if (start.button !== 0) return;
  const SLOP_PX = 3;
  const lifetime = new AbortController();
  const handle = start.currentTarget as Element;
  let hasMoved = false;
  const on = (type: "pointermove" | "pointerup" | "pointercancel", take: (event: PointerEvent) => void): void =>
    addEventListener(type, (event) => event.pointerId === start.pointerId && take(event), { signal: lifetime.signal });
  const end = (): void => {
    lifetime.abort();
    if (hasMoved) done?.();
  };

  on("pointermove", ({ clientX, clientY }) => {
    const [dx, dy] = [clientX - start.clientX, clientY - start.clientY];
    if (!hasMoved && Math.hypot(dx, dy) < SLOP_PX) return;
    if (!hasMoved && handle.isConnected) handle.setPointerCapture(start.pointerId);
    hasMoved = true;
    moved(dx, dy);
  });
  on("pointerup", end);
  on("pointercancel", end);
}

const ARROWS: Partial<Record<string, [number, number]>> = {
  ArrowLeft: [-1, 0],
  ArrowRight: [1, 0],
  ArrowUp: [0, -1],
  ArrowDown: [0, 1],
};

/** The keyboard's counterpart of drag(): an arrow key on the element itself moves by `step`. */
export function dragByKeys(event: KeyboardEvent, step: number, moved: (dx: number, dy: number) => void): void {
  const [x, y] = ARROWS[event.key] ?? [0, 0];
  if (event.target !== event.currentTarget || (!x && !y)) return;
  event.preventDefault();
  moved(x * step, y * step);
}
