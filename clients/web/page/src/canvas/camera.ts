/** Which part of the canvas is in view. That belongs to this browser, for each host. */
import { computed, signal } from "@preact/signals";
import { currentHost } from "../state/hosts";
import { preference } from "../state/preferences";
import type { Rect } from "../canvas/geometry";
import { bounds, clamp } from "./geometry";
import { arrangeByRepository, tiles } from "./tiles";

/** x and y are of the canvas point at the view's top left. */
interface Camera {
  x: number;
  y: number;
  zoom: number;
}

const ZOOM = { least: 0.08, most: 2, readable: 0.75 };
export const ZOOM_STEP = 1.25;
const MARGIN = 24;

const cameras = preference<Record<string, Camera | undefined>>("cameras", {});
export const isMaximised = preference("maximised", false);
/** The view's size on the screen. */
export const room = signal({ w: 0, h: 0 });

export const camera = computed<Camera>(() => {
  const { x = NaN, y = NaN, zoom = NaN } = cameras.value[currentHost.value.alias] ?? {};
  return Number.isFinite(x + y) && zoom >= ZOOM.least ? { x, y, zoom } : { x: -MARGIN, y: -MARGIN, zoom: 1 };
});

export const view = computed<Rect>(() => {
  const { x, y, zoom } = camera.value;
  return { x, y, w: room.value.w / zoom, h: room.value.h / zoom };
});

function move(to: Camera): void {
  cameras.value = { ...cameras.peek(), [currentHost.peek().alias]: to };
}

/** By pixels of the screen. */
export function pan(dx: number, dy: number): void {
  const { x, y, zoom } = camera.peek();
  move({ x: x + dx / zoom, y: y + dy / zoom, zoom });
}

/** About a point of the view, which stays where it is. */
export function zoomBy(factor: number, at = { x: room.peek().w / 2, y: room.peek().h / 2 }): void {
  const { x, y, zoom: old } = camera.peek();
  const zoom = clamp(old * factor, ZOOM.least, ZOOM.most);
  move({ x: x + at.x / old - at.x / zoom, y: y + at.y / old - at.y / zoom, zoom });
}

export function centreOn(x: number, y: number, zoom = camera.peek().zoom): void {
  move({ x: x - room.peek().w / 2 / zoom, y: y - room.peek().h / 2 / zoom, zoom });
}

function zoomThatFits({ w, h }: Rect): number {
  return clamp(Math.min((room.peek().w - 2 * MARGIN) / w, (room.peek().h - 2 * MARGIN) / h), ZOOM.least, 1);
}

export function showAll(): void {
  if (!tiles.peek().length) return;
  const all = bounds(tiles.peek().map(({ rect }) => rect));
  isMaximised.value = false;
  centreOn(all.x + all.w / 2, all.y + all.h / 2, zoomThatFits(all));
}

export function tidyUp(): void {
  arrangeByRepository();
  showAll();
}

/** Move no more than it takes to have it in view, and large enough to read. */
export function reveal(rect: Rect): void {
  const { x, y, zoom } = camera.peek();
  const fitting = zoomThatFits(rect);
  if (zoom < Math.min(ZOOM.readable, fitting) || (zoom > fitting && fitting < 1)) {
    centreOn(rect.x + rect.w / 2, rect.y + rect.h / 2, fitting);
    return;
  }
  const { w, h } = view.peek();
  move({
    x: clamp(x, rect.x + rect.w + MARGIN - w, rect.x - MARGIN),
    y: clamp(y, rect.y + rect.h + MARGIN - h, rect.y - MARGIN),
    zoom,
  });
}
