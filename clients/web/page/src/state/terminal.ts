/** A terminal as the page knows it, and its title, status and group. */
import type { Record as TerminalRecord } from "kolu:verbs";

export interface Terminal extends TerminalRecord {
  /** padi checks only that these two are maps. Any client may have written them, so check their values before use. */
  canvasLayout?: Record<string, unknown>;
  subPanel?: Record<string, unknown>;
  /** The terminal has had output within the last second. */
  live: boolean;
  /** When its agent entered the present state, by the host's clock. */
  since?: number;
  /** It has come to need attention since anyone looked, on any device. */
  unread: boolean;
}

const folderName = (path: string): string => path.replace(/\/+$/, "").split("/").pop() || "/";

export function titleOf(terminal: TerminalRecord): string {
  return terminal.name || terminal.intent?.split("\n")[0] || folderName(terminal.cwd);
}

/** What the terminal is doing, in a few words. */
export function activityOf({ agent, attention, foreground, restoreTarget, cwd }: TerminalRecord): string {
  const trouble = attention?.reason !== "finished" && attention?.detail;
  return trouble || agent?.question || agent?.summary || agent?.kind || foreground?.name || restoreTarget?.agent || cwd;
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
  | "awaiting" | "working" | "waiting" | "ready" | "unknown" | "busy" | "idle" | "sleeping" | "parked" | "exited"
  | "failed" | "limited" | "crashed" | "cut-off";

/** What has gone wrong, if anything; else the terminal's state unless it is active; else its agent's state; else whether
 * it has output. */
export function statusOf(terminal: Terminal): Status {
  const reason = terminal.attention?.reason;
  if (reason && reason !== "question" && reason !== "finished") return reason;
  if (terminal.state !== "active") return terminal.state;
  switch (terminal.agent?.state) {
    case undefined:
      return terminal.live ? "busy" : "idle";
    case "awaiting_user":
      return "awaiting";
    case "waiting":
      return reason === "finished" ? "waiting" : "ready";
    case "unknown":
      return "unknown";
    default:
      return "working";
  }
}

export const STATUS_LABELS: Record<Status, string> = {
  awaiting: "Needs you",
  working: "Working",
  waiting: "Done",
  ready: "Ready",
  failed: "Failed",
  limited: "Rate limited",
  crashed: "Crashed",
  "cut-off": "Cut off",
  unknown: "Unknown",
  busy: "Running",
  idle: "Idle",
  sleeping: "Asleep",
  parked: "Parked",
  exited: "Exited",
};
