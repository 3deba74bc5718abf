/** MessagePack-RPC with one daemon, for the life of one WebSocket. clients/web/bridge.h has the server's side.
 *
 * A connection first gets a ticket (login.ts) and then opens its socket; what is sent meanwhile is queued. It stays
 * open until its owner calls close(), or until it fails, which is reported through `closed`. Either way, unanswered
 * requests are rejected with kind `lost`. It never reopens: PadiClient and Viewer make a new one.
 *
 * A browser cannot read a WebSocket slowly. For flow control the page therefore acknowledges the bytes that it has
 * processed, and the server stays at most WINDOW_BYTES ahead. */
import { decodeMultiStream, Encoder } from "@msgpack/msgpack";
import type { Verbs } from "kolu:verbs";
import { newTicket, ServerNotVerified } from "./login";

const [REQUEST, RESPONSE, NOTIFICATION] = [0, 1, 2] as const;
const FRAME_BYTES = 32 * 1024;
const WINDOW_BYTES = 256 * 1024;

/** A daemon's refusal, or kind `lost` when the connection ended before the answer. */
export class WireError extends Error {
  constructor(
    readonly kind: string,
    message: string,
  ) {
    super(message);
  }
}

export const isKind = (error: unknown, ...kinds: string[]): boolean =>
  error instanceof WireError && kinds.includes(error.kind);

type Daemon = "padi" | "kaval";
export type VerbOf<D extends Daemon> = { [V in keyof Verbs]: Verbs[V][D] extends 1 ? V : never }[keyof Verbs];
export type ArgsOf<V extends keyof Verbs> = Verbs[V]["args"];
export type ResultOf<V extends keyof Verbs> = Verbs[V]["result"];

interface Address<D = Daemon> {
  daemon: D;
  /** An ssh alias; empty for the machine that serves the page. */
  host: string;
  /** Set for a reconnection, which must not start daemons that were stopped on purpose. */
  isReconnect?: boolean;
}

interface ConnectionEvents {
  notified?(method: string, body: unknown): void;
  /** While this is true nothing is acknowledged, so the server pauses. Call `acknowledge` when it turns false. */
  isBehind?(): boolean;
  /** Called once, and not after close(). The reason may be empty. */
  closed(reason: string): void;
}

type Message =
  | [kind: 1, id: number, error: { kind: string; message: string } | null, result: unknown]
  | [kind: 2, method: string, params: [unknown?]];

const encoder = new Encoder({ ignoreUndefined: true });

function urlOf({ daemon, host, isReconnect }: Address): string {
  const query = new URLSearchParams({ daemon, window: `${WINDOW_BYTES}`, ...(host && { host }), ...(isReconnect && { again: "1" }) });
  return `${location.origin.replace(/^http/, "ws")}/ws?${query}`;
}

export class RpcSocket<D extends Daemon> {
  /** When bytes last arrived, by performance.now(). */
  lastReceivedAt = performance.now();

  /** Undefined until the server has proved that it is kolu. */
  private socket: WebSocket | undefined;
  private readonly pending = new Map<number, { resolve(result: unknown): void; reject(error: Error): void }>();
  private readonly sendQueue: Uint8Array[] = [];
  private nextId = 1;
  private isClosed = false;
  private unacknowledged = 0;

  constructor(
    address: Address<D>,
    private readonly events: ConnectionEvents,
  ) {
    newTicket().then(
      (ticket) => this.isClosed || this.open(address, ticket),
      (error: Error) => this.fail(error instanceof ServerNotVerified ? error.message : ""),
    );
  }

  request<V extends VerbOf<D>>(method: V, args: ArgsOf<V>): Promise<ResultOf<V>> {
    return new Promise((resolve, reject) => {
      if (this.isClosed) throw new WireError("lost", "the connection was lost");
      const id = this.nextId++;
      this.pending.set(id, { resolve, reject });
      this.send(encoder.encode([REQUEST, id, method, [args]]));
    });
  }

  notify<V extends VerbOf<D>>(method: V, args: ArgsOf<V>): void {
    if (!this.isClosed) this.send(encoder.encode([NOTIFICATION, method, [args]]));
  }

  acknowledge(): void {
    if (this.unacknowledged < WINDOW_BYTES / 4 || this.events.isBehind?.() || this.socket?.readyState !== WebSocket.OPEN) return;
    this.socket.send(`${this.unacknowledged}`);
    this.unacknowledged = 0;
  }

  close(): void {
    this.isClosed = true;
    this.socket?.close();
    for (const call of this.pending.values()) call.reject(new WireError("lost", "the connection was lost"));
    this.pending.clear();
  }

  /** Close the connection, and report that through `closed`. */
  fail(reason: string): void {
    if (this.isClosed) return;
    this.close();
    this.events.closed(reason);
  }

  private open(address: Address, ticket: string): void {
    this.socket = new WebSocket(urlOf(address), ["kolu", `kolu-ticket.${ticket}`]);
    this.socket.binaryType = "arraybuffer";
    this.socket.onopen = () => this.sendQueue.splice(0).forEach((bytes) => this.send(bytes));
    void this.read(this.socket);
  }

  private send(bytes: Uint8Array): void {
    if (!this.socket || this.socket.readyState === WebSocket.CONNECTING) this.sendQueue.push(bytes);
    if (this.socket?.readyState !== WebSocket.OPEN) return;
    for (let at = 0; at < bytes.length; at += FRAME_BYTES) this.socket.send(bytes.subarray(at, at + FRAME_BYTES));
  }

  private async read(socket: WebSocket): Promise<void> {
    let reason = "";
    const frames = new ReadableStream<Uint8Array>({
      start: (stream) => {
        socket.onmessage = ({ data }: MessageEvent<ArrayBuffer | string>) => {
          this.lastReceivedAt = performance.now();
          if (typeof data === "string") {
            reason = data;
          } else if (!this.isClosed) {
            stream.enqueue(new Uint8Array(data));
            this.unacknowledged += data.byteLength;
            this.acknowledge();
          }
        };
        socket.onclose = () => this.isClosed || stream.close();
      },
    });
    try {
      for await (const message of decodeMultiStream(frames)) {
        if (this.isClosed) return;
        this.dispatch(message as Message);
      }
    } catch (error) {
      reportError(error);
    }
    this.fail(reason);
  }

  private dispatch(message: Message): void {
    if (message[0] !== RESPONSE) {
      const [, method, params] = message;
      this.events.notified?.(method, params[0]);
      return;
    }
    const [, id, error, result] = message;
    const call = this.pending.get(id);
    this.pending.delete(id);
    if (error) call?.reject(new WireError(error.kind, error.message));
    else call?.resolve(result);
  }
}
