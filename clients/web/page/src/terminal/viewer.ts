/** Connects an emulator to a terminal in kaval, on a connection of its own.
 *
 *   connecting  until the first `view_attach` is answered or fails
 *   live        output is written to the emulator, and input is sent
 *   lost        the connection has failed; it is retried with back-off, and kaval then repaints the screen
 *   detached    by `kolu detach`; only reconnect() leaves this state
 *   exited      the terminal's process has ended
 *
 * Input is kept until kaval acknowledges it. On each attach kaval says how much of this viewer's input it has taken,
 * and the rest is sent again, so nothing is typed twice. */
import { effect, signal } from "@preact/signals";
import { type Output, VERB_INPUT_MAX, VERB_VIEW_WINDOW } from "kolu:verbs";
import { theme } from "../state/preferences";
import { toast } from "../ui/Toast";
import { RpcSocket } from "../wire/rpc-socket";
import { Backoff, newToken, stopwatch } from "../wire/retry";
import { COLOURS } from "./colours";
import type { Emulator } from "./emulator";

const LINGER_MS = 60_000;
/** kaval sends a backlog in pieces of about 32 KiB, and `lines` is out of date in all but the last. */
const BURST_BYTES = 16 << 10;

const encoder = new TextEncoder();
/** A full reset, followed by the resets that xterm.js leaves out of it: cursor visibility and colours. */
const RESET = encoder.encode("\x1bc\x1b[?25h\x1b]104\x07\x1b]110\x07\x1b]111\x07\x1b]112\x07");

function concat(a: Uint8Array, b: Uint8Array): Uint8Array {
  const both = new Uint8Array(a.length + b.length);
  both.set(a);
  both.set(b, a.length);
  return both;
}

export class Viewer {
  readonly state = signal<"connecting" | "live" | "lost" | "detached" | "exited">("connecting");
  /** True while kaval sends pictures without history, because the terminal has another size or is flooding. */
  readonly showsPictures = signal(false);

  private connection: RpcSocket<"kaval"> | undefined;
  private isAttached = false;
  private readonly backoff = new Backoff(() => this.connect());
  private readonly token = newToken();
  private readonly ageMs = stopwatch();
  /** Writes that xterm.js has yet to parse. */
  private unparsed = 0;

  /** The unacknowledged input, how much of it has been sent, and how many bytes kaval has acknowledged in all. */
  private input: Uint8Array = new Uint8Array();
  private sent = 0;
  private confirmed = 0;

  constructor(
    private readonly emulator: Emulator,
    private readonly host: string,
    private readonly id: string,
    private takesSize: boolean,
  ) {
    const { xterm, abortSignal } = emulator;
    xterm.onData((text) => this.type(encoder.encode(text)));
    xterm.onBinary((text) => this.type(Uint8Array.from(text, (byte) => byte.charCodeAt(0))));
    xterm.onResize(() => this.offerSize());
    const stop = effect(() => this.sendFacts(theme.value));
    abortSignal.addEventListener("abort", () => {
      stop();
      this.closeAfterInput();
    });
    this.connect();
  }

  /** Tell kaval our size. Unless `take`, the terminal gets it only if no other viewer has typed since we did. */
  offerSize(take = false): void {
    const { cols, rows } = this.emulator.xterm;
    if (this.isAttached) this.connection?.notify("view_resize", { cols, rows, takeSize: take });
    else this.takesSize ||= take;
  }

  /** For use after `kolu detach`, or when the connection has died silently. */
  reconnect(): void {
    this.close();
    this.connect();
  }

  /** Unsent input is still delivered after the pane has gone: half a paste would leave the program in paste mode. */
  private closeAfterInput(): void {
    if (this.input.length === this.sent) return this.close();
    this.connection?.acknowledge();
    setTimeout(() => {
      if (this.input.length > this.sent) toast("Some of what you typed was not delivered", { tone: "warning" });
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
    const connection = (this.connection = new RpcSocket(
      { daemon: "kaval", host: this.host },
      {
        notified: (method, body) => this.onNotification(method, body),
        isBehind: () => this.unparsed > 0 && !this.emulator.abortSignal.aborted,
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
        this.onAttached(typed, unconfirmed);
        const { xterm } = this.emulator;
        if (this.takesSize !== takeSize || xterm.cols !== cols || xterm.rows !== rows) this.offerSize(this.takesSize);
        this.takesSize = false;
        this.sendInput();
      },
      (error: Error) => connection.fail(error.message),
    );
  }

  private onAttached(typed: number, isUnconfirmed = false): void {
    this.confirm(typed);
    if (isUnconfirmed) {
      this.input = this.input.subarray(this.sent); // Losing input is better than typing it twice.
      toast("Your last keys may have been lost", { tone: "warning" });
    }
    this.sent = 0;
    this.isAttached = true;
    this.backoff.succeeded();
    this.state.value = "live";
    this.sendFacts(theme.peek());
  }

  private sendFacts(name: keyof typeof COLOURS): void {
    if (this.isAttached) this.connection?.notify("view_facts", { facts: { colours: COLOURS[name], kittyKeyboard: false } });
  }

  private confirm(typed: number): void {
    const count = Math.min(Math.max(typed - this.confirmed, 0), this.sent);
    this.input = this.input.subarray(count);
    this.sent -= count;
    this.confirmed = typed;
  }

  private type(bytes: Uint8Array): void {
    if (["detached", "exited"].includes(this.state.peek())) return;
    if (this.input.length + bytes.length > VERB_INPUT_MAX) {
      toast("That is over 4 MiB of input, so none of it was typed", { tone: "warning", detail: "Drop it as a file." });
      return;
    }
    this.input = concat(this.input, bytes);
    this.sendInput();
  }

  private sendInput(): void {
    const end = Math.min(this.input.length, VERB_VIEW_WINDOW);
    if (!this.isAttached || end <= this.sent) return;
    this.connection?.notify("view_input", { data: this.input.subarray(this.sent, end) });
    this.sent = end;
    if (this.emulator.abortSignal.aborted && end === this.input.length) this.close();
  }

  private onNotification(method: string, body: unknown): void {
    if (method === "output") {
      this.onOutput(body as Output);
    } else if (method === "detached" || method === "exited") {
      this.close();
      this.state.value = method;
    }
  }

  private onOutput({ data, offset, lines, typed, repaint }: Output): void {
    this.confirm(typed);
    this.sendInput();
    if (this.emulator.abortSignal.aborted) return;
    this.showsPictures.value = offset === undefined;
    if (repaint || data.length >= BURST_BYTES) this.emulator.beforeRedraw?.();
    this.unparsed++;
    this.emulator.xterm.write(repaint ? concat(RESET, data) : data, () => {
      this.unparsed--;
      this.emulator.screenLine = offset === undefined ? undefined : lines;
      this.connection?.acknowledge();
    });
  }
}
