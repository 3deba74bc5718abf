/** What kind of screen and keyboard this is. */
import { type ReadonlySignal, signal } from "@preact/signals";

export function media(query: string): ReadonlySignal<boolean> {
  const list = matchMedia(query);
  const matches = signal(list.matches);
  list.addEventListener("change", () => (matches.value = list.matches));
  return matches;
}

export const isTouch = media("(pointer: coarse)");
/** A phone in either orientation. */
export const isPhone = media("(max-width: 640px), (pointer: coarse) and (max-height: 480px)");
export const isApple = /Mac|iPhone|iPad/.test(navigator.userAgent);
