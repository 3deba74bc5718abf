/** The time, for labels such as "12m". */
import { signal } from "@preact/signals";

let ticker: number | undefined;

/** Epoch milliseconds. It ticks each second, and only while something reads it. */
export const now = signal(Date.now(), {
  watched() {
    queueMicrotask(() => (now.value = Date.now()));
    ticker = setInterval(() => document.hidden || (now.value = Date.now()), 1000);
  },
  unwatched: () => clearInterval(ticker),
});

/** As `kolu ls` writes it: 40s, 12m, 3h, 2d. */
export function shortDuration(ms: number): string {
  const seconds = Math.max(0, Math.floor(ms / 1000));
  if (seconds < 60) return `${seconds}s`;
  if (seconds < 3600) return `${Math.floor(seconds / 60)}m`;
  return seconds < 86400 ? `${Math.floor(seconds / 3600)}h` : `${Math.floor(seconds / 86400)}d`;
}
