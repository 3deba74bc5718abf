/** Retrying after a lost connection: when to reconnect, and how to keep a repeated call from acting twice. */

const FIRST_MS = 50;
const MAX_MS = 5000;
/** A connection that ends sooner counts as a failure, as when padi answers `hello` and then refuses the feed. */
const STABLE_MS = 1000;

const scheduled = new Set<Backoff>();

/** Exponential back-off with jitter. The wait ends early when the device comes online or the page becomes visible. */
export class Backoff {
  private delayMs = FIRST_MS;
  private timer: number | undefined;
  private succeededAt = Infinity;

  constructor(private readonly reconnect: () => void) {}

  schedule(): void {
    if (performance.now() - this.succeededAt >= STABLE_MS) this.delayMs = FIRST_MS;
    this.succeededAt = Infinity;
    this.cancel();
    scheduled.add(this);
    this.timer = setTimeout(() => this.retryNow(), this.delayMs * (0.75 + Math.random() / 2));
    this.delayMs = Math.min(this.delayMs * 1.6, MAX_MS);
  }

  /** If a retry is scheduled, make it now. */
  retryNow(): void {
    if (!scheduled.has(this)) return;
    this.cancel();
    this.reconnect();
  }

  succeeded(): void {
    this.succeededAt = performance.now();
  }

  cancel(): void {
    clearTimeout(this.timer);
    scheduled.delete(this);
  }
}

function retryAllNow(): void {
  for (const each of [...scheduled]) each.retryNow();
}

addEventListener("online", retryAllNow);
document.addEventListener("visibilitychange", () => document.hidden || retryAllNow());

/** A random `token` argument of 52 bits, by which a daemon recognises a call that it has already done. */
export function newToken(): number {
  const [high = 0, low = 0] = crypto.getRandomValues(new Uint32Array(2));
  return (high >>> 12) * 2 ** 32 + low + 1;
}

/** Returns a function that gives the milliseconds since now, for `retryAfterMs`. It takes the greater of two clocks,
 * because performance.now() stops while the device sleeps, and the date can be set back. */
export function stopwatch(): () => number {
  const [steady, date] = [performance.now(), Date.now()];
  return () => Math.ceil(Math.max(performance.now() - steady, Date.now() - date));
}
