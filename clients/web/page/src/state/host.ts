/** One host: the link to its padi, and its terminals as the change feed tells them. */
import { batch, computed, signal } from "@preact/signals";
import type { Connection, ResultOf } from "../wire/connection";
import { Link } from "../wire/link";
import type { Change } from "kolu:verbs";
import { byAge, type Terminal } from "./terminal";

function withUnread(terminal: Terminal): Terminal {
  const wants = terminal.urgency === "awaiting" || terminal.urgency === "finished";
  return { ...terminal, unread: wants && (terminal.since ?? 0) > (terminal.seenAt ?? 0) };
}

function apply(terminals: Map<string, Terminal>, change: Change): void {
  const old = terminals.get(change.id);
  if (change.kind === "removed") {
    terminals.delete(change.id);
  } else if (change.kind === "terminal") {
    // It has the keys of a Record too, which the notation of the verb table cannot say.
    terminals.set(change.id, withUnread({ ...(change as typeof change & Terminal), urgency: old?.urgency ?? "none", since: old?.since, unread: false }));
  } else if (old && change.kind === "activity") {
    terminals.set(change.id, { ...old, live: change.activity, lastActivityAt: Date.now() });
  } else if (old && change.kind === "urgency") {
    terminals.set(change.id, withUnread({ ...old, urgency: change.urgency, since: change.since }));
  }
}

export class Host {
  readonly link: Link;
  /** As last heard: they stay while the link is down. A terminal that changes is a new object. */
  readonly terminals = signal<ReadonlyMap<string, Terminal>>(new Map());
  /** Oldest first, which is stable. */
  readonly list = computed(() => [...this.terminals.value.values()].sort(byAge));
  /** Those whose agent is blocked on a person. */
  readonly awaiting = computed(() => this.list.value.filter(({ urgency }) => urgency === "awaiting"));
  /** Those whose agent has finished unseen. */
  readonly finished = computed(() => this.list.value.filter(({ urgency, unread }) => unread && urgency === "finished"));
  /** Whether the terminals have been listed at least once. */
  readonly loaded = signal(false);

  private readonly listeners = new Set<(now: Terminal | undefined, before: Terminal | undefined) => void>();

  /** `alias` is empty for the machine that serves the page. */
  constructor(
    readonly alias: string,
    private readonly name: () => string,
  ) {
    this.link = new Link(alias, (connection) => {
      this.follow(connection).catch((error: Error) => connection.abandon(error.message));
    });
  }

  get label(): string {
    return this.name();
  }

  readonly call: Link["call"] = (verb, args) => this.link.call(verb, args);

  /** Hear of each terminal that comes, changes or goes, after the first listing. Returns how to stop. */
  listen(listener: (now: Terminal | undefined, before: Terminal | undefined) => void): () => void {
    this.listeners.add(listener);
    return () => this.listeners.delete(listener);
  }

  private async follow(connection: Connection<"padi">): Promise<void> {
    for (let after: number | undefined; ; ) {
      const news: ResultOf<"watch_changes"> = await connection.request("watch_changes", { after, urgency: true });
      this.take(news.events, after === undefined || news.reset);
      after = news.cursor;
    }
  }

  private take(changes: Change[], isSnapshot: boolean): void {
    const before = this.terminals.peek();
    const now = new Map(isSnapshot ? [] : before);
    const wasLoaded = this.loaded.peek();
    /** Those that ended are reported so just before they are removed, often in the same answer. */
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
