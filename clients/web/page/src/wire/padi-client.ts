/** The connection to one host's padi, which reconnects by itself.
 *
 *   connecting  only at the start, until the first connection is up or has failed
 *   up          padi has answered `hello`; a probe repeats that call every 15 s
 *   down        the connection has failed or a probe got no answer; it is retried with back-off */
import { signal } from "@preact/signals";
import { WIRE_VERSION } from "kolu:verbs";
import { type ArgsOf, RpcSocket, isKind, type ResultOf, type VerbOf, WireError } from "./rpc-socket";
import { Backoff, stopwatch } from "./retry";

/** How long a call waits for the connection to come up. */
const UP_TIMEOUT_MS = 10_000;
/** Long enough for the server to copy kolu to a host first. */
const HELLO_TIMEOUT_MS = 180_000;
const PROBE_INTERVAL_MS = 15_000;
const PROBE_TIMEOUT_MS = 10_000;

type Health =
  | { state: "connecting" }
  | { state: "up"; latencyMs: number }
  /** `reason` is the server's, and is empty when the server itself is out of reach. */
  | { state: "down"; reason: string };

export class PadiClient {
  readonly health = signal<Health>({ state: "connecting" });

  private connection: RpcSocket<"padi"> | undefined;
  private isReconnect = false;
  private readonly backoff = new Backoff(() => this.connect());
  private readonly waiters = new Set<() => void>();
  private readonly probeTimer = setInterval(() => void this.probe(), PROBE_INTERVAL_MS);

  /** `opened` is called for each connection, once padi has answered on it. */
  constructor(
    private readonly host: string,
    private readonly opened: (connection: RpcSocket<"padi">) => void,
  ) {
    this.connect();
  }

  /** Repeats the call if the connection is lost first. Verbs that change something take an id or a token to make that
   * safe. */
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

  /** For a retry that the user asked for, so it also starts daemons that were stopped. */
  retryNow(): void {
    this.isReconnect = false;
    if (this.health.peek().state !== "up") this.connection?.fail("it has not answered");
    this.backoff.retryNow();
  }

  /** Measure the latency, and detect a connection that has died silently, as when a laptop sleeps. */
  async probe(): Promise<void> {
    const connection = this.connection;
    if (!connection || this.health.peek().state !== "up") return;
    const began = performance.now();
    const timer = setTimeout(
      () => connection.lastReceivedAt < began && connection.fail("it has stopped answering"),
      PROBE_TIMEOUT_MS,
    );
    await connection.request("hello", {}).catch(() => undefined);
    clearTimeout(timer);
    if (connection === this.connection) this.health.value = { state: "up", latencyMs: performance.now() - began };
  }

  close(): void {
    clearInterval(this.probeTimer);
    this.backoff.cancel();
    this.connection?.close();
    this.connection = undefined;
    this.health.value = { state: "down", reason: "the host was removed" };
  }

  private connect(): void {
    const began = performance.now();
    const address = { daemon: "padi", host: this.host, isReconnect: this.isReconnect } as const;
    const connection = new RpcSocket(address, { closed: (reason) => this.onClosed(reason) });
    this.connection = connection;
    const timer = setTimeout(() => connection.fail("it has not answered"), HELLO_TIMEOUT_MS);
    connection.request("hello", { wire: WIRE_VERSION }).finally(() => clearTimeout(timer)).then(
      () => {
        if (connection !== this.connection) return;
        this.isReconnect = true;
        this.backoff.succeeded();
        this.health.value = { state: "up", latencyMs: performance.now() - began };
        for (const wake of [...this.waiters]) wake();
        this.opened(connection);
        void this.probe();
      },
      (error: Error) => connection.fail(error.message),
    );
  }

  private onClosed(reason: string): void {
    this.connection = undefined;
    this.health.value = { state: "down", reason };
    this.backoff.schedule();
  }

  private async whenUp(): Promise<RpcSocket<"padi">> {
    if (this.health.peek().state !== "up") {
      this.backoff.retryNow();
      await new Promise<void>((resolve) => {
        const wake = (): void => {
          clearTimeout(timer);
          this.waiters.delete(wake);
          resolve();
        };
        const timer = setTimeout(wake, UP_TIMEOUT_MS);
        this.waiters.add(wake);
      });
    }
    if (this.connection && this.health.peek().state === "up") return this.connection;
    throw new WireError("lost", `${this.host || "kolu"} is out of reach`);
  }
}
