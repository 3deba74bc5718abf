/** Scrolling a terminal with a finger, which xterm.js 6 does not do. */
import type { ReadonlySignal } from "@preact/signals";
import type { Terminal } from "@xterm/xterm";

/** A touch that moves less than this is a tap. */
const SLOP_PX = 8;
/** The time in which a fling slows to 1/e of its speed. */
const FLING_DECAY_MS = 325;
const FLING_MIN_PX_PER_MS = 0.15;
/** There is no fling if the finger paused this long before it was lifted. */
const FLING_PAUSE_MS = 80;

/** Whether a wheel goes to the program, as mouse reports or arrow keys. */
export const programScrolls = ({ buffer, modes }: Terminal): boolean =>
  buffer.active.type === "alternate" || modes.mouseTrackingMode !== "none";

/** A drag or a fling goes on in whichever xterm.js is shown. */
export function scrollByTouch(shown: ReadonlySignal<Terminal>, element: HTMLElement, abortSignal: AbortSignal): void {
  let finger: { id: number; x: number; y: number; at: number; dragging: boolean } | undefined;
  let speed = 0;
  let partialLines = 0;
  let frame = 0;

  const scroll = (pixels: number, clientX: number, clientY: number) => {
    const xterm = shown.peek();
    const screen = element.querySelector(".xterm-screen") ?? element;
    partialLines += pixels / (screen.getBoundingClientRect().height / xterm.rows);
    const lines = Math.trunc(partialLines);
    partialLines -= lines;
    if (!programScrolls(xterm) && xterm.buffer.active.baseY) {
      xterm.scrollLines(lines);
      return;
    }
    // xterm.js turns a wheel into whichever mouse report or arrow key the program has asked for. Where xterm.js
    // holds no history, a wheel also makes history.ts fetch it.
    const notch = { deltaY: Math.sign(lines), deltaMode: WheelEvent.DOM_DELTA_LINE, clientX, clientY };
    for (let i = 0; i < Math.abs(lines); i++)
      screen.dispatchEvent(new WheelEvent("wheel", { ...notch, bubbles: true, cancelable: true }));
  };

  const fling = (last: number) => {
    frame = requestAnimationFrame((now) => {
      if (Math.abs(speed) < FLING_MIN_PX_PER_MS || programScrolls(shown.peek()) || abortSignal.aborted) return;
      const elapsed = Math.max(now - last, 0);
      scroll(speed * elapsed, 0, 0);
      speed *= Math.exp(-elapsed / FLING_DECAY_MS);
      fling(now);
    });
  };

  const on = (type: "pointerdown" | "pointermove" | "pointerup" | "pointercancel", handle: (e: PointerEvent) => void) =>
    element.addEventListener(type, (event) => event.pointerType === "touch" && handle(event), { signal: abortSignal });

  shown.peek().onData(() => programScrolls(shown.peek()) || cancelAnimationFrame(frame));
  element.style.touchAction = "pinch-zoom";
  // A touch anywhere ends a fling, which would otherwise go on from wherever a button has jumped to.
  addEventListener("pointerdown", () => cancelAnimationFrame(frame), { capture: true, signal: abortSignal });
  on("pointerdown", (event) => {
    speed = partialLines = 0;
    finger = event.isPrimary
      ? { id: event.pointerId, x: event.clientX, y: event.clientY, at: event.timeStamp, dragging: false }
      : undefined;
  });
  on("pointermove", (event) => {
    if (finger?.id !== event.pointerId) return;
    const pixels = finger.y - event.clientY;
    if (!finger.dragging) {
      if (Math.abs(pixels) < SLOP_PX) return;
      // Drawing replaces the row under the finger, which would end the touch if that row were its target.
      element.setPointerCapture(event.pointerId);
    }
    speed = 0.7 * (pixels / Math.max(event.timeStamp - finger.at, 1)) + 0.3 * speed;
    finger = { ...finger, y: event.clientY, at: event.timeStamp, dragging: true };
    scroll(pixels, finger.x, finger.y);
  });
  on("pointerup", (event) => {
    if (finger?.dragging && event.timeStamp - finger.at < FLING_PAUSE_MS) fling(performance.now());
    finger = undefined;
  });
  on("pointercancel", () => (finger = undefined));
}
