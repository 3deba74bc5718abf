/** When to try a lost connection again: soon, then less often, and at once if the outlook improves. */

const FIRST_MS = 50;
const LONGEST_MS = 5000;
/** A connection that ends sooner than this was a failure, as when padi greets and then refuses the feed. */
const STEADY_MS = 1000;

const waiting = new Set<Backoff>();

export class Backoff {
  private delayMs = FIRST_MS;
  private timer: number | undefined;
  private succeededAt = Infinity;

  constructor(private readonly attempt: () => void) {}

  schedule(): void {
    if (performance.now() - this.succeededAt >= STEADY_MS) this.delayMs = FIRST_MS;
    this.succeededAt = Infinity;
    this.cancel();
    waiting.add(this);
    this.timer = setTimeout(() => this.hurry(), this.delayMs * (0.75 + Math.random() / 2));
    this.delayMs = Math.min(this.delayMs * 1.6, LONGEST_MS);
  }

  /** Make the attempt that is scheduled, if any, now. */
  hurry(): void {
    if (!waiting.has(this)) return;
    this.cancel();
    this.attempt();
  }

  succeeded(): void {
    this.succeededAt = performance.now();
  }

  cancel(): void {
    clearTimeout(this.timer);
    waiting.delete(this);
  }
}

function hurryAll(): void {
  for (const each of [...waiting]) each.hurry();
}

addEventListener("online", hurryAll);
document.addEventListener("visibilitychange", () => document.hidden || hurryAll());
