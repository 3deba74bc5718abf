/** The shapes of docs/wire.md that the page reads. */

export interface Git {
  repoRoot: string;
  repoName: string;
  worktreePath: string;
  branch: string;
  isWorktree: boolean;
  mainRepoRoot: string;
  remoteUrl: string | null;
  dirty: number | null;
  ahead: number | null;
  behind: number | null;
  stale?: boolean;
}

export type CheckOutcome = "pending" | "pass" | "fail";

export interface PullRequest {
  kind: "pending" | "absent" | "unsupported" | "unavailable" | "ok";
  source?: { provider: string; code: string };
  value?: {
    number: number;
    title: string;
    url: string;
    state: "open" | "closed" | "merged";
    checks: CheckOutcome | null;
    checkRuns: { name: string; outcome: CheckOutcome }[];
  };
}

export interface Agent {
  kind: string;
  state: "thinking" | "tool_use" | "running_background" | "awaiting_user" | "waiting" | "unknown";
  sessionId: string;
  model: string | null;
  summary: string | null;
  taskProgress: { total: number; completed: number } | null;
  contextTokens: number | null;
  startedAt: number | null;
  source: string;
  question?: string;
}

export interface Exit {
  code?: number;
  signal?: number;
  unknown?: boolean;
}

export interface Rect {
  x: number;
  y: number;
  w: number;
  h: number;
}

export interface TerminalRecord {
  id: string;
  name?: string;
  state: "active" | "sleeping" | "parked" | "exited";
  pid: number;
  cwd: string;
  git: Git | null;
  pr: PullRequest;
  agent?: Agent | null;
  foreground?: { name: string; title: string | null } | null;
  ports?: { status: "unknown" | "known"; list?: { port: number; name: string; scope: string }[] };
  sleptAt?: number;
  parkedAt?: number;
  exit?: Exit;
  lastActivityAt: number | null;
  createdAt: number;
  seenAt?: number;
  brain?: { armed: boolean; needsHuman: boolean };
  parentId?: string;
  intent?: string;
  lastAgentCommand?: string;
  restoreTarget?: { kind: "exact" | "fresh"; agent: string; command: string; sessionId?: string };
  notice?: string;
  /** Any client may have written these two, so check their values before use. */
  canvasLayout?: Record<string, unknown>;
  subPanel?: Record<string, unknown>;
  cols: number;
  rows: number;
  offset: number;
  pinned: boolean;
  viewers: number;
}

export type Urgency = "awaiting" | "finished" | "working" | "linger" | "none";

export type Change =
  | ({ kind: "terminal"; live: boolean } & TerminalRecord)
  | { kind: "activity"; id: string; activity: boolean }
  | { kind: "urgency"; id: string; urgency: Urgency; since?: number }
  | { kind: "removed"; id: string };

export type DiffMode = "local" | "branch";

export interface ChangedFile {
  path: string;
  status: "M" | "A" | "D" | "R" | "C" | "U" | "T" | "?";
  oldPath?: string;
}

export interface Advice {
  action: "send" | "wait" | "none";
  keys: string | null;
  risk: "low" | "medium" | "high";
  why: string;
}

export type LensView = { role: string } & (Advice | { error: string });

export interface Reading extends Advice {
  number: number;
  needsHuman: boolean;
  dissent: boolean;
  quorum: boolean;
  lenses: LensView[];
  arbiter: LensView;
  state: "offered" | "stale" | "refused" | "sending" | "sent" | "unconfirmed";
  at: number;
}

export interface Brain {
  goal: string | null;
  armed: boolean;
  thinking: boolean;
  problem: string | null;
  warning?: string;
  tokensToday: number;
  dailyTokens: number;
  sendsPerMinute: number;
  cursor: number;
  readings: Reading[];
}
