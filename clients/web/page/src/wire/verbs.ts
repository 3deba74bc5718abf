/** padi's verbs, as the page calls them. */
import type { Brain, Change, ChangedFile, DiffMode, Rect, TerminalRecord } from "./shapes";

interface Verb<Args, Result = unknown> {
  args: Args;
  result: Result;
}

type None = Record<string, never>;
type ById = { id: string };
type InRepository = { repoPath: string };

export interface CreateArgs {
  placement: { kind: "toplevel" } | { kind: "child-of"; parentId: string };
  id: string;
  cwd?: string;
  repo?: string;
  worktree?: string;
  run?: string;
  name?: string;
  canvasLayout?: Rect;
}

export interface InterfaceFields {
  canvasLayout?: Partial<Rect> & { detached?: boolean };
  subPanel?: { share: number };
}

interface Verbs {
  terminals_rename: Verb<ById & { name: string }>;
  terminals_pin: Verb<ById & { pinned: boolean }>;
  terminals_detach: Verb<ById, { viewers: number }>;
  terminals_setInterface: Verb<ById & InterfaceFields & { seen?: boolean }>;
  lifecycle_create: Verb<CreateArgs, { id: string; base?: { summary: string }; warning?: string }>;
  lifecycle_kill: Verb<ById>;
  lifecycle_sleep: Verb<ById, TerminalRecord>;
  lifecycle_wake: Verb<ById, TerminalRecord>;
  lifecycle_restore: Verb<None, { restored: { terminal: TerminalRecord; error?: string }[] }>;
  screen_snapshot: Verb<ById & { tail?: number; ansi?: boolean; join?: boolean }, { text: string }>;
  fs_upload: Verb<{ name: string; token: number; size: number; offset: number; data: Uint8Array }, { path: string }>;
  fs_listAll: Verb<InRepository, { paths: string[]; truncated?: boolean }>;
  fs_readBytes: Verb<
    InRepository & { filePath: string; offset: number; length: number },
    { data: Uint8Array; size: number; stamp: string }
  >;
  git_getStatus: Verb<
    InRepository & { mode: DiffMode },
    { files: ChangedFile[]; base?: { ref: string } | null; truncated?: boolean }
  >;
  git_getDiff: Verb<
    InRepository & { filePath: string; mode: DiffMode; oldPath?: string },
    { hunks: string[]; binary: boolean; truncated?: boolean; unfiltered?: boolean }
  >;
  git_waitForChange: Verb<InRepository & { since?: number; timeoutMs?: number }, { version: number; indexVersion: number }>;
  brain_state: Verb<ById & { after?: number; timeoutMs?: number }, Brain>;
  brain_watch: Verb<ById & { goal?: string }>;
  brain_off: Verb<ById>;
  brain_arm: Verb<ById>;
  brain_disarm: Verb<ById>;
  brain_accept: Verb<ById & { number: number; token: number }>;
  watch_changes: Verb<
    { after?: number; urgency?: boolean; timeoutMs?: number },
    { events: Change[]; cursor: number; reset: boolean }
  >;
}

export type VerbName = keyof Verbs;
export type ArgsOf<Name extends VerbName> = Verbs[Name]["args"];
export type ResultOf<Name extends VerbName> = Verbs[Name]["result"];
