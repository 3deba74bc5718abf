/** A connection to one host's padi that comes back by itself, and calls that outlast it. */
import { signal } from "@preact/signals";
import { WIRE_VERSION } from "kolu:verbs";
import { Backoff } from "./backoff";
import { type ArgsOf, Connection, isKind, type ResultOf, type VerbOf, WireError } from "./connection";
import { stopwatch } from "./stopwatch";

/** For how long a call waits for the link to come back. */
const PATIENCE_MS = 10_000;
/** Long enough to copy kolu to a host. */
const HELLO_MS = 180_000;
const PROBE_EVERY_MS = 15_000;
const PROBE_ANSWER_MS = 10_000;

export type LinkHealth =
  | { state: "connecting" }
  | { state: "up"; latencyMs: number }
  /** `reason` is the server's, and is empty when the server itself is out of reach. */
  | { state: "down"; reason: string };

export class Link {
  readonly health = signal<LinkHealth>({ state: "connecting" });

  private connection: Connection<"padi"> | undefined;
  private again = false;
  private readonly backoff = new Backoff(() => this.connect());
  private readonly waiters = new Set<() => void>();
  private readonly prober = setInterval(() => void this.probe(), PROBE_EVERY_MS);

  /** `opened` is called for each connection, once padi has answered on it. */
  constructor(
    private readonly host: string,
    private readonly opened: (connection: Connection<"padi">) => void,
  ) {
    this.connect();
  }

  /** Repeats the call if the link is lost under it. Verbs that act carry an id or a token for that. */
  async call<V extends VerbOf<"padi">>(verb: V, args: ArgsOf<V>): Promise<ResultOf<V>> {
    let sinceFirstTry: (() => number) | undefined;
    for (let tries = 1; ; tries++) {
      const connection = await this.whenUp();
      const retryAfterMs = sinceFirstTry?.();
      sinceFirstTry ??= stopwatch();
      try {
        return await connection.request(verb, { ...args, retryAfterMs });
      } catch (error) {
        if (!isKind(error, "lost") || tries === 4) throw error;
      }
    }
  }

  /** At a person's wish, and so it also starts daemons that were stopped. */
  retryNow(): void {
    this.again = false;
    if (this.health.peek().state !== "up") this.connection?.abandon("it has not answered");
    this.backoff.hurry();
  }

  /** A link that dies silently, as when a laptop sleeps, is found out by asking. */
  async probe(): Promise<void> {
    const connection = this.connection;
    if (!connection || this.health.peek().state !== "up") return;
    const began = performance.now();
    const timer = setTimeout(
      () => connection.heardAt < began && connection.abandon("it has stopped answering"),
      PROBE_ANSWER_MS,
    );
    await connection.request("hello", {}).catch(() => undefined);
    clearTimeout(timer);
    if (connection === this.connection) this.health.value = { state: "up", latencyMs: performance.now() - began };
  }

  close(): void {
    clearInterval(this.prober);
    this.backoff.cancel();
    this.connection?.close();
    this.connection = undefined;
    this.health.value = { state: "down", reason: "the host was removed" };
  }

  private connect(): void {
    const began = performance.now();
    const address = { daemon: "padi", host: this.host, again: this.again } as const;
    const connection = new Connection(address, { closed: (reason) => this.lost(reason) });
    this.connection = connection;
    const timer = setTimeout(() => connection.abandon("it has not answered"), HELLO_MS);
    connection.request("hello", { wire: WIRE_VERSION }).finally(() => clearTimeout(timer)).then(
      () => {
        if (connection !== this.connection) return;
        this.again = true;
        this.backoff.succeeded();
        this.health.value = { state: "up", latencyMs: performance.now() - began };
        for (const wake of [...this.waiters]) wake();
        this.opened(connection);
        void this.probe();
      },
      (error: Error) => connection.abandon(error.message),
    );
  }

  private lost(reason: string): void {
    this.connection = undefined;
    this.health.value = { state: "down", reason };
    this.backoff.schedule();
  }

  private async whenUp(): Promise<Connection<"padi">> {
    if (this.health.peek().state !== "up") {
      this.backoff.hurry();
      await new Promise<void>((resolve) => {
        const wake = (): void => {
          clearTimeout(timer);
          this.waiters.delete(wake);
          resolve();
        };
        const timer = setTimeout(wake, PATIENCE_MS);
        this.waiters.add(wake);
      });
    }
    if (this.connection && this.health.peek().state === "up") return this.connection;
    throw new WireError("lost", `${this.host || "kolu"} is out of reach`);
  }
}
