/** Settings that belong to this browser and not to a host. They are kept in localStorage, under a format version. */
import { computed, effect, signal, type Signal } from "@preact/signals";
import { media } from "../lib/device";

const PREFIX = "kolu.1.";

/** A signal whose value is saved. A stored value that `accepts` refuses is replaced by the default. */
export function preference<T>(
  name: string,
  fallback: T,
  accepts: (stored: unknown) => boolean = (stored) => stored !== null && typeof stored === typeof fallback,
): Signal<T> {
  let initial = fallback;
  try {
    const stored: unknown = JSON.parse(localStorage.getItem(PREFIX + name) ?? "");
    if (accepts(stored)) initial = stored as T;
  } catch {
    // Nothing is stored, or storage is forbidden.
  }
  const value = signal(initial);
  let saved = initial;
  effect(() => {
    if (value.value === saved) return;
    saved = value.value;
    try {
      localStorage.setItem(PREFIX + name, JSON.stringify(saved));
    } catch {
      // The setting then lasts only as long as the page.
    }
  });
  return value;
}

const THEME_CHOICES = ["system", "light", "dark"] as const;
export const themeChoice = preference<(typeof THEME_CHOICES)[number]>("theme", "system", (stored) =>
  THEME_CHOICES.some((choice) => choice === stored),
);
const prefersLight = media("(prefers-color-scheme: light)");
export const theme = computed(() =>
  themeChoice.value === "system" ? (prefersLight.value ? "light" : "dark") : themeChoice.value,
);

export const FONT_SIZE = { min: 8, initial: 13, max: 32 };
export const fontSize = preference(
  "fontSize",
  FONT_SIZE.initial,
  (stored) => typeof stored === "number" && stored >= FONT_SIZE.min && stored <= FONT_SIZE.max,
);
