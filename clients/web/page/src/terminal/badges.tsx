/** The small labels of a terminal. Each state has its own shape and word, besides its colour. */
import { signal } from "@preact/signals";
import type { Git, PullRequest } from "kolu:verbs";
import {
  Activity, Brain, Check, Circle, CircleCheck, CircleDashed, CircleDot, CirclePause, CircleStop, CircleX, GitBranch,
  GitFork, GitMerge, GitPullRequest, GitPullRequestClosed, Hourglass, Loader, type LucideIcon, MessageCircleWarning, Moon,
  SquareTerminal, TriangleAlert, Unplug, X,
} from "lucide-preact";
import type { JSX } from "preact";
import { safeUrl } from "../lib/safe-url";
import { type Status, STATUS_LABELS, statusOf, type Terminal } from "../state/terminal";

const STATUS_ICONS: Record<Status, LucideIcon> = {
  awaiting: MessageCircleWarning,
  working: Loader,
  waiting: CircleCheck,
  ready: Circle,
  failed: CircleX,
  limited: Hourglass,
  crashed: TriangleAlert,
  "cut-off": Unplug,
  unknown: CircleDashed,
  busy: Activity,
  idle: SquareTerminal,
  sleeping: Moon,
  parked: CirclePause,
  exited: CircleStop,
};

/** The status as an icon alone, with a name for screen readers. */
export function StatusIcon({ terminal }: { terminal: Terminal }): JSX.Element {
  const status = statusOf(terminal);
  const Glyph = STATUS_ICONS[status];
  return (
    <span class={`status-icon status-${status}`} role="img" aria-label={STATUS_LABELS[status]} title={STATUS_LABELS[status]}>
      <Glyph aria-hidden="true" />
    </span>
  );
}

/** The agent's state, or that the terminal is not running. Nothing for a plain shell. */
export function AgentBadge({ terminal }: { terminal: Terminal }): JSX.Element | null {
  const status = statusOf(terminal);
  if (status === "busy" || status === "idle") return null;
  const { agent } = terminal;
  const Glyph = STATUS_ICONS[status];
  const progress = status === "working" && agent?.taskProgress;
  return (
    <span
      class={`chip agent-badge status-${status}`}
      title={[agent?.kind, agent?.model, terminal.attention?.detail ?? agent?.summary].filter(Boolean).join(" · ")}
    >
      <Glyph aria-hidden="true" />
      {STATUS_LABELS[status]}
      {progress && ` ${progress.completed}/${progress.total}`}
      {terminal.outdated && " · outdated"}
    </span>
  );
}

export function BranchChip({ git }: { git: Git | null | undefined }): JSX.Element | null {
  if (!git) return null;
  const Glyph = git.isWorktree ? GitFork : GitBranch;
  const counts = [["±", git.dirty, "changed"], ["↑", git.ahead, "ahead"], ["↓", git.behind, "behind"]] as const;
  const shown = counts.filter(([, count]) => count);
  const words = [`${git.repoName}: ${git.branch}`, ...shown.map(([, count, word]) => `${count} ${word}`)];
  return (
    <span class="chip branch-chip" title={[...words, ...(git.stale ? ["may be out of date"] : [])].join(", ")}>
      <Glyph aria-hidden="true" />
      <bdi class="ellipsis">{git.branch}</bdi>
      {shown.map(([sign, count]) => <span key={sign} class="chip-count">{sign}{count}</span>)}
    </span>
  );
}

const PR_ICONS = { open: GitPullRequest, merged: GitMerge, closed: GitPullRequestClosed };
const CHECKS = { pass: [Check, "checks pass"], fail: [X, "checks fail"], pending: [CircleDot, "checks running"] } as const;

/** A link, unless `plain`, which is for use inside a button. */
export function PrBadge({ pr, plain }: { pr: PullRequest | undefined; plain?: boolean }): JSX.Element | null {
  if (!pr?.value) return null;
  const { number, title, url, state, checks } = pr.value;
  const Glyph = PR_ICONS[state];
  const [CheckGlyph, checkWords] = checks ? CHECKS[checks] : [];
  const label = `Pull request #${number}, ${state}${checkWords ? `, ${checkWords}` : ""}: ${title}`;
  const href = plain ? undefined : safeUrl(url);
  const shared = { class: `chip pr-badge pr-${state}`, title: label, "aria-label": label };
  const content = (
    <>
      <Glyph aria-hidden="true" />#{number}
      {CheckGlyph && <CheckGlyph class={`checks-${checks}`} aria-hidden="true" />}
    </>
  );
  if (!href) return <span role="img" {...shared}>{content}</span>;
  return <a href={href} target="_blank" rel="noopener noreferrer" {...shared}>{content}</a>;
}

export function UnreadMark({ terminal }: { terminal: Terminal }): JSX.Element | null {
  return terminal.unread ? <span class="unread-mark" role="img" aria-label="Unread" title="Unread" /> : null;
}

let ticker: number | undefined;

/** Epoch milliseconds. It ticks each second, and only while something reads it. */
const now = signal(Date.now(), {
  watched() {
    queueMicrotask(() => (now.value = Date.now()));
    ticker = setInterval(() => document.hidden || (now.value = Date.now()), 1000);
  },
  unwatched: () => clearInterval(ticker),
});

/** As `kolu ls` writes it: 40s, 12m, 3h, 2d. */
function shortDuration(ms: number): string {
  const seconds = Math.max(0, Math.floor(ms / 1000));
  if (seconds < 60) return `${seconds}s`;
  if (seconds < 3600) return `${Math.floor(seconds / 60)}m`;
  return seconds < 86400 ? `${Math.floor(seconds / 3600)}h` : `${Math.floor(seconds / 86400)}d`;
}

/** The time since an event. */
export function Age({ since }: { since: number | null | undefined }): JSX.Element | null {
  if (!since) return null;
  return <time class="age" title={new Date(since).toLocaleString()}>{shortDuration(now.value - since)}</time>;
}

export function BrainBadge({ terminal: { brain } }: { terminal: Terminal }): JSX.Element | null {
  if (!brain) return null;
  const words = [brain.armed && "Armed", brain.needsHuman && "Needs a human"].filter(Boolean).join(" · ");
  return (
    <span class={`chip ${brain.armed ? "risk-high" : brain.needsHuman ? "risk-medium" : ""}`} title="The brain watches it">
      <Brain role="img" aria-label="Brain" />{words}
    </span>
  );
}
