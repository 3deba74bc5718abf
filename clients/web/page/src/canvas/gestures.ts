/** Panning and zooming the canvas, by wheel, pointer and two fingers. */
import { isMaximised, pan, zoomBy } from "../layout/camera";
import { clamp } from "../layout/geometry";

const LINE_PX = 16;

export function followGestures(element: HTMLElement, abortSignal: AbortSignal): void {
  const fingers = new Map<number, { x: number; y: number }>();
  const positionOf = ({ clientX, clientY }: MouseEvent): { x: number; y: number } => {
    const { left, top } = element.getBoundingClientRect();
    return { x: clientX - left, y: clientY - top };
  };

  function onWheel(event: WheelEvent): void {
    const pane = (event.target as Element).closest(".pane");
    // Only the focused terminal scrolls. If the others did, they would stop a pan as they pass under the pointer.
    if (!event.isTrusted || isMaximised.peek() || (!event.ctrlKey && pane?.contains(document.activeElement))) return;
    event.preventDefault();
    event.stopPropagation();
    const unit = event.deltaMode ? LINE_PX : 1;
    if (event.ctrlKey) zoomBy(Math.exp(-clamp(event.deltaY * unit, -25, 25) / 120), positionOf(event));
    else pan(event.deltaX * unit, event.deltaY * unit);
  }

  function onDown(event: PointerEvent): void {
    if (event.target !== element || event.button > 1) return;
    element.setPointerCapture(event.pointerId);
    fingers.set(event.pointerId, positionOf(event));
  }

  function onMove(event: PointerEvent): void {
    const before = fingers.get(event.pointerId);
    if (!before) return;
    const now = positionOf(event);
    const other = [...fingers.values()].find((each) => each !== before);
    fingers.set(event.pointerId, now);
    pan((before.x - now.x) / fingers.size, (before.y - now.y) / fingers.size);
    if (!other) return;
    const span = ({ x, y }: typeof now): number => Math.hypot(x - other.x, y - other.y) || 1;
    zoomBy(span(now) / span(before), { x: (now.x + other.x) / 2, y: (now.y + other.y) / 2 });
  }

  element.addEventListener("wheel", onWheel, { capture: true, passive: false, signal: abortSignal });
  element.addEventListener("pointerdown", onDown, { signal: abortSignal });
  element.addEventListener("pointermove", onMove, { signal: abortSignal });
  element.addEventListener("lostpointercapture", ({ pointerId }) => fingers.delete(pointerId), { signal: abortSignal });
}
