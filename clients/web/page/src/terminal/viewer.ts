/** Joins an emulator to a terminal in kaval. It comes back by itself, to a repaint, and types nothing twice. */
import { effect, signal } from "@preact/signals";
import { type Output, VERB_INPUT_MAX, VERB_VIEW_WINDOW } from "kolu:verbs";
import { theme } from "../state/preferences";
import { toast } from "../ui/Toast";
import { Backoff } from "../wire/backoff";
import { Connection } from "../wire/connection";
import { stopwatch } from "../wire/stopwatch";
import { newToken } from "../wire/tokens";
import { COLOURS } from "./colours";
import type { Emulator } from "./emulator";

const LINGER_MS = 60_000;

const encoder = new TextEncoder();
/** A full reset, and what xterm.js leaves out of one. */
const RESET = encoder.encode("\x1bc\x1b[?25h\x1b]104\x07\x1b]110\x07\x1b]111\x07\x1b]112\x07");

function joined(a: Uint8Array, b: Uint8Array): Uint8Array {
  const both = new Uint8Array(a.length + b.length);
  both.set(a);
  both.set(b, a.length);
  return both;
}

export class Viewer {
  readonly state = signal<"connecting" | "live" | "lost" | "detached" | "exited">("connecting");
  /** It shows pictures without history: the terminal has another size, or is flooding. */
  readonly showsPictures = signal(false);

  private connection: Connection<"kaval"> | undefined;
  private isAttached = false;
  private readonly backoff = new Backoff(() => this.connect());
  private readonly token = newToken();
  private readonly ageMs = stopwatch();
  private unparsed = 0;

  /** Input that kaval has not acknowledged, how much of that was sent, and the count of all before it. */
  private typed: Uint8Array = new Uint8Array();
  private sent = 0;
  private confirmed = 0;

  constructor(
    private readonly emulator: Emulator,
    private readonly host: string,
    private readonly id: string,
    private takesSize: boolean,
  ) {
    const { xterm, until } = emulator;
    xterm.onData((text) => this.type(encoder.encode(text)));
    xterm.onBinary((text) => this.type(Uint8Array.from(text, (byte) => byte.charCodeAt(0))));
    xterm.onResize(() => this.offerSize());
    const stop = effect(() => this.tellFacts(theme.value));
    until.addEventListener("abort", () => {
      stop();
      this.leave();
    });
    this.connect();
  }

  /** Unless `take`, the terminal gets our size only if no other viewer has typed since we did. */
  offerSize(take = false): void {
    const { cols, rows } = this.emulator.xterm;
    if (this.isAttached) this.connection?.notify("view_resize", { cols, rows, takeSize: take });
    else this.takesSize ||= take;
  }

  /** After a `kolu detach`, or a link that has died silently. */
  reconnect(): void {
    this.close();
    this.connect();
  }

  /** What was typed is still delivered: half a paste would leave the program inside it. */
  private leave(): void {
    if (this.typed.length === this.sent) return this.close();
    this.connection?.settle();
    setTimeout(() => {
      if (this.typed.length > this.sent) toast("Some of what you typed was not delivered", { tone: "warning" });
      this.close();
    }, LINGER_MS);
  }

  private close(): void {
    this.backoff.cancel();
    this.connection?.close();
    this.connection = undefined;
    this.isAttached = false;
  }

  private connect(): void {
    const { cols, rows } = this.emulator.xterm;
    const takeSize = this.takesSize;
    const connection = (this.connection = new Connection(
      { daemon: "kaval", host: this.host },
      {
        notified: (method, body) => this.hear(method, body),
        isBehind: () => this.unparsed > 0 && !this.emulator.until.aborted,
        closed: () => {
          this.close();
          this.state.value = "lost";
          this.backoff.schedule();
        },
      },
    ));
    const retryAfterMs = this.sent ? this.ageMs() : undefined;
    const { id, token, confirmed } = this;
    connection.request("view_attach", { id, cols, rows, takeSize, mirror: true, token, typed: confirmed, retryAfterMs }).then(
      ({ typed, unconfirmed }) => {
        if (connection !== this.connection) return;
        this.resume(typed, unconfirmed);
        const { xterm } = this.emulator;
        if (this.takesSize !== takeSize || xterm.cols !== cols || xterm.rows !== rows) this.offerSize(this.takesSize);
        this.takesSize = false;
        this.sendInput();
      },
      (error: Error) => connection.abandon(error.message),
    );
  }

  private resume(typed: number, isUnconfirmed = false): void {
    this.confirm(typed);
    if (isUnconfirmed) {
      this.typed = this.typed.subarray(this.sent); // Better lost than typed twice.
      toast("Your last keys may have been lost", { tone: "warning" });
    }
    this.sent = 0;
    this.isAttached = true;
    this.backoff.succeeded();
    this.state.value = "live";
    this.tellFacts(theme.peek());
  }

  private tellFacts(name: keyof typeof COLOURS): void {
    if (this.isAttached) this.connection?.notify("view_facts", { facts: { colours: COLOURS[name], kittyKeyboard: false } });
  }

  private confirm(typed: number): void {
    const count = Math.min(Math.max(typed - this.confirmed, 0), this.sent);
    this.typed = this.typed.subarray(count);
    this.sent -= count;
    this.confirmed = typed;
  }

  private type(bytes: Uint8Array): void {
    if (["detached", "exited"].includes(this.state.peek())) return;
    if (this.typed.length + bytes.length > VERB_INPUT_MAX) {
      toast("That is over 4 MiB of input, so none of it was typed", { tone: "warning", detail: "Drop it as a file." });
      return;
    }
    this.typed = joined(this.typed, bytes);
    this.sendInput();
  }

  private sendInput(): void {
    const end = Math.min(this.typed.length, VERB_VIEW_WINDOW);
    if (!this.isAttached || end <= this.sent) return;
    this.connection?.notify("view_input", { data: this.typed.subarray(this.sent, end) });
    this.sent = end;
    if (this.emulator.until.aborted && end === this.typed.length) this.close();
  }

  private hear(method: string, body: unknown): void {
    if (method === "output") {
      this.show(body as Output);
    } else if (method === "detached" || method === "exited") {
      this.close();
      this.state.value = method;
    }
  }

  private show({ data, offset, typed, repaint }: Output): void {
    this.confirm(typed);
    this.sendInput();
    if (this.emulator.until.aborted) return;
    this.showsPictures.value = offset === undefined;
    this.unparsed++;
    this.emulator.xterm.write(repaint ? joined(RESET, data) : data, () => {
      this.unparsed--;
      this.connection?.settle();
    });
  }
}
