/** One host: the connection to its padi, and its terminals, which padi's change feed keeps up to date. */
import { batch, computed, signal } from "@preact/signals";
import type { Change } from "kolu:verbs";
import type { RpcSocket, ResultOf } from "../wire/rpc-socket";
import { PadiClient } from "../wire/padi-client";
import { type Group, groupByRepository, type Terminal } from "./terminal";

export interface HostedTerminal {
  host: Host;
  terminal: Terminal;
}

type Listener = (now: Terminal | undefined, before: Terminal | undefined) => void;

function withUnread(terminal: Terminal): Terminal {
  return { ...terminal, unread: (terminal.attention?.since ?? 0) > (terminal.seenAt ?? 0) };
}

function apply(terminals: Map<string, Terminal>, change: Change): void {
  const old = terminals.get(change.id);
  if (change.kind === "removed") {
    terminals.delete(change.id);
  } else if (change.kind === "terminal") {
    // It has the keys of a Record too, which the notation of the verb table cannot say.
    terminals.set(change.id, withUnread({ ...(change as typeof change & Terminal), since: old?.since, unread: false }));
  } else if (old && change.kind === "activity") {
    terminals.set(change.id, { ...old, live: change.activity, lastActivityAt: Date.now() });
  } else if (old && change.kind === "urgency") {
    terminals.set(change.id, { ...old, since: change.since });
  }
}

export class Host {
  readonly padi: PadiClient;
  /** The last known state, which stays while padi is unreachable. A terminal that changes is a new object. */
  readonly terminals = signal<ReadonlyMap<string, Terminal>>(new Map());
  /** Oldest first. */
  readonly list = computed(() => [...this.terminals.value.values()].sort((a, b) => a.createdAt - b.createdAt || (a.id < b.id ? -1 : 1)));
  /** The terminals that need a person: for a question, or because something has gone wrong. */
  readonly awaiting = computed(() => this.list.value.filter(({ attention }) => attention && attention.reason !== "finished"));
  /** The terminals whose agent has finished, and that nobody has looked at since. */
  readonly finished = computed(() => this.list.value.filter(({ attention }) => attention?.reason === "finished"));
  /** Whether the terminals have been listed at least once. */
  readonly loaded = signal(false);

  private readonly listeners: Listener[] = [];

  /** `alias` is empty for the machine that serves the page. */
  constructor(
    readonly alias: string,
    private readonly name: () => string,
  ) {
    this.padi = new PadiClient(alias, (connection) => {
      this.follow(connection).catch((error: Error) => connection.fail(error.message));
    });
  }

  get label(): string {
    return this.name();
  }

  readonly call: PadiClient["call"] = (verb, args) => this.padi.call(verb, args);

  /** Call the listener for each terminal that is added, changed or removed after the first listing. */
  listen(listener: Listener): void {
    this.listeners.push(listener);
  }

  /** The terminal's furthest ancestor that is listed, or else the terminal itself. */
  rootOf(terminal: Terminal): Terminal {
    const visited = new Set([terminal]);
    for (let at = terminal; ; ) {
      const parent = this.terminals.value.get(at.parentId ?? "");
      if (!parent || visited.has(parent)) return at;
      visited.add((at = parent));
    }
  }

  /** The terminals as the dock lists them: by repository, then by age, with children after their parent. */
  grouped(): Group<Terminal>[] {
    const ages = new Map(this.list.value.map((terminal, i) => [terminal, i]));
    const ageOf = (terminal: Terminal): number => ages.get(this.rootOf(terminal)) ?? 0;
    const ordered = [...this.list.value].sort((a, b) => ageOf(a) - ageOf(b));
    return groupByRepository(ordered, (terminal) => this.rootOf(terminal));
  }

  private async follow(connection: RpcSocket<"padi">): Promise<void> {
    for (let after: number | undefined; ; ) {
      const answer: ResultOf<"watch_changes"> = await connection.request("watch_changes", { after, urgency: true });
      this.applyChanges(answer.events, after === undefined || answer.reset);
      after = answer.cursor;
    }
  }

  private applyChanges(changes: Change[], isSnapshot: boolean): void {
    const before = this.terminals.peek();
    const now = new Map(isSnapshot ? [] : before);
    const wasLoaded = this.loaded.peek();
    /** Each terminal's last state. One that ends is often reported as exited and then removed in one answer. */
    const last = new Map(before);
    for (const change of changes) {
      apply(now, change);
      const terminal = now.get(change.id);
      if (terminal) last.set(change.id, terminal);
    }
    batch(() => {
      this.terminals.value = now;
      this.loaded.value = true;
    });
    if (!wasLoaded) return;
    for (const [id, terminal] of last) {
      if (now.get(id) === before.get(id)) continue;
      for (const listener of this.listeners) listener(now.get(id), now.has(id) ? before.get(id) : terminal);
    }
  }
}
