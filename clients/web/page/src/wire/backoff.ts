/** When to try a lost connection again: soon, then less often, and at once if the outlook improves. */

const FIRST_MS = 50;
const LONGEST_MS = 5000;

const waiting = new Set<Backoff>();

export class Backoff {
  private delayMs = FIRST_MS;
  private timer: number | undefined;

  constructor(private readonly attempt: () => void) {}

  schedule(): void {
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
    this.delayMs = FIRST_MS;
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
