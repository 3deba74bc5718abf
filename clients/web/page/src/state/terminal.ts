/** A terminal as the page knows it, and its title, status and group. */
import type { Change, Record as TerminalRecord } from "kolu:verbs";

export interface Terminal extends TerminalRecord {
  /** padi checks only that these two are maps. Any client may have written them, so check their values before use. */
  canvasLayout?: Record<string, unknown>;
  subPanel?: Record<string, unknown>;
  /** The terminal has had output within the last second. */
  live: boolean;
  urgency: Extract<Change, { kind: "urgency" }>["urgency"];
  /** When its agent entered the present state, by the host's clock. */
  since?: number;
  /** Its agent has asked or finished since anyone looked, on any device. */
  unread: boolean;
}

const folderName = (path: string): string => path.replace(/\/+$/, "").split("/").pop() || "/";

export function titleOf(terminal: TerminalRecord): string {
  return terminal.name || terminal.intent?.split("\n")[0] || folderName(terminal.cwd);
}

/** What the terminal is doing, in a few words. */
export function activityOf({ agent, foreground, restoreTarget, cwd }: TerminalRecord): string {
  return agent?.question || agent?.summary || agent?.kind || foreground?.name || restoreTarget?.agent || cwd;
}

/** The main checkout's path, which a repository's worktrees share. Empty outside a repository. */
export const repositoryOf = (terminal: TerminalRecord): string => terminal.git?.mainRepoRoot ?? "";

export interface Group<Item> {
  root: string;
  name: string;
  items: Item[];
}

/** Sorted by name, so that no group moves when a terminal comes or goes. The group outside any repository is last. */
export function groupByRepository<Item>(items: readonly Item[], terminalOf: (item: Item) => TerminalRecord): Group<Item>[] {
  const groups = new Map<string, Group<Item>>();
  for (const item of items) {
    const root = repositoryOf(terminalOf(item));
    const group = groups.get(root) ?? { root, name: terminalOf(item).git?.repoName ?? "No repository", items: [] };
    groups.set(root, group);
    group.items.push(item);
  }
  return [...groups.values()].sort(
    (a, b) => Number(!a.root) - Number(!b.root) || a.name.localeCompare(b.name) || a.root.localeCompare(b.root),
  );
}

export type Status =
  | "awaiting" | "working" | "waiting" | "unknown" | "busy" | "idle" | "sleeping" | "parked" | "exited";

/** The terminal's state unless it is active; else its agent's state; else whether it has output. */
export function statusOf(terminal: Terminal): Status {
  if (terminal.state !== "active") return terminal.state;
  switch (terminal.agent?.state) {
    case undefined:
      return terminal.live ? "busy" : "idle";
    case "awaiting_user":
      return "awaiting";
    case "waiting":
    case "unknown":
      return terminal.agent.state;
    default:
      return "working";
  }
}

export const STATUS_LABELS: Record<Status, string> = {
  awaiting: "Needs you",
  working: "Working",
  waiting: "Done",
  unknown: "Unknown",
  busy: "Running",
  idle: "Idle",
  sleeping: "Asleep",
  parked: "Parked",
  exited: "Exited",
};
