/** Which part of the canvas is in view. This browser keeps a camera for each host. */
import { computed, signal } from "@preact/signals";
import { currentHost } from "../state/hosts";
import { preference } from "../state/preferences";
import { bounds, clamp, type Rect } from "./geometry";
import { arrangeByRepository, tiles } from "./tiles";

/** x and y are the canvas coordinates of the view's top left corner. */
interface Camera {
  x: number;
  y: number;
  zoom: number;
}

const ZOOM = { min: 0.08, max: 2, readable: 0.75 };
export const ZOOM_STEP = 1.25;
const MARGIN = 24;

const cameras = preference<Record<string, Camera | undefined>>("cameras", {});
export const isMaximised = preference("maximised", false);
/** The view's size, in pixels of the screen. */
export const viewSize = signal({ w: 0, h: 0 });

export const camera = computed<Camera>(() => {
  const { x = NaN, y = NaN, zoom = NaN } = cameras.value[currentHost.value.alias] ?? {};
  return Number.isFinite(x + y) && zoom >= ZOOM.min ? { x, y, zoom } : { x: -MARGIN, y: -MARGIN, zoom: 1 };
});

export const visibleRect = computed<Rect>(() => {
  const { x, y, zoom } = camera.value;
  return { x, y, w: viewSize.value.w / zoom, h: viewSize.value.h / zoom };
});

function move(to: Camera): void {
  cameras.value = { ...cameras.peek(), [currentHost.peek().alias]: to };
}

/** dx and dy are in pixels of the screen. */
export function pan(dx: number, dy: number): void {
  const { x, y, zoom } = camera.peek();
  move({ x: x + dx / zoom, y: y + dy / zoom, zoom });
}

/** Zoom about a point of the view, which stays in place. */
export function zoomBy(factor: number, at = { x: viewSize.peek().w / 2, y: viewSize.peek().h / 2 }): void {
  const { x, y, zoom: old } = camera.peek();
  const zoom = clamp(old * factor, ZOOM.min, ZOOM.max);
  move({ x: x + at.x / old - at.x / zoom, y: y + at.y / old - at.y / zoom, zoom });
}

export function centreOn(x: number, y: number, zoom = camera.peek().zoom): void {
  move({ x: x - viewSize.peek().w / 2 / zoom, y: y - viewSize.peek().h / 2 / zoom, zoom });
}

function zoomThatFits({ w, h }: Rect): number {
  return clamp(Math.min((viewSize.peek().w - 2 * MARGIN) / w, (viewSize.peek().h - 2 * MARGIN) / h), ZOOM.min, 1);
}

export function showAll(): void {
  if (!tiles.peek().length) return;
  const all = bounds(tiles.peek().map(({ rect }) => rect));
  isMaximised.value = false;
  centreOn(all.x + all.w / 2, all.y + all.h / 2, zoomThatFits(all));
}

export function arrangeAndShowAll(): void {
  arrangeByRepository();
  showAll();
}

/** Move and zoom just enough to have the rectangle in view at a readable size. */
export function reveal(rect: Rect): void {
  const { x, y, zoom } = camera.peek();
  const fitting = zoomThatFits(rect);
  if (zoom < Math.min(ZOOM.readable, fitting) || (zoom > fitting && fitting < 1)) {
    centreOn(rect.x + rect.w / 2, rect.y + rect.h / 2, fitting);
    return;
  }
  const { w, h } = visibleRect.peek();
  move({
    x: clamp(x, rect.x + rect.w + MARGIN - w, rect.x - MARGIN),
    y: clamp(y, rect.y + rect.h + MARGIN - h, rect.y - MARGIN),
    zoom,
  });
}
