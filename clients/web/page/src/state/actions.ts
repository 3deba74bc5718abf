/** What a user can do to terminals. None of these rejects: each shows its own failure. */
import { signal } from "@preact/signals";
import { type Field, openForm } from "../ui/FormDialog";
import { toast, toastOnError } from "../ui/Toast";
import { type ArgsOf, isKind } from "../wire/rpc-socket";
import { focusTerminal } from "./focus";
import type { Host } from "./host";
import { repositoryOf, type Terminal, titleOf } from "./terminal";

type CreateOptions = Omit<ArgsOf<"lifecycle_create">, "id" | "placement"> & { parentId?: string };

const NAME_FIELD = { name: "name", label: "Name", placeholder: "Optional" };

/** The host's agents are suggested as soon as it has listed them, so the form does not wait for that. */
function commandField(host: Host): Field {
  const programs = signal<string[]>([]);
  host.call("agent_definitions", {}).then(
    ({ agents }) => (programs.value = [...new Set(agents.map(({ program }) => program))]),
    () => undefined,
  );
  return {
    name: "run",
    label: "Command",
    placeholder: "Only a shell",
    get suggestions() {
      return programs.value;
    },
  };
}

/** Start a terminal and focus it. This one does reject, so that a form can show the error. */
async function startTerminal(host: Host, { parentId, ...options }: CreateOptions): Promise<string> {
  const placement = parentId ? ({ kind: "child-of", parentId } as const) : ({ kind: "toplevel" } as const);
  const { id, base, warning } = await host.call("lifecycle_create", { ...options, placement, id: crypto.randomUUID() });
  if (base) toast(`Made the worktree “${options.worktree ?? ""}”`, { detail: base.summary });
  if (warning) toast("Check the new worktree", { tone: "warning", detail: warning });
  focusTerminal(host, id);
  return id;
}

export function createTerminal(host: Host, options: CreateOptions = {}): Promise<string | undefined> {
  return toastOnError("Could not start a terminal", startTerminal(host, options));
}

export async function askForTerminal(host: Host, options: CreateOptions = {}): Promise<void> {
  const folders = host.list.peek().flatMap(({ cwd, git }) => (git ? [git.mainRepoRoot, cwd] : [cwd]));
  await openForm({
    title: `New terminal on ${host.label}`,
    action: "Create",
    fields: [
      NAME_FIELD,
      { name: "cwd", label: "Directory", value: options.cwd, placeholder: "Home", suggestions: [...new Set(folders)] },
      commandField(host),
    ],
    submit: ({ name, cwd, run }) => startTerminal(host, { ...options, name, cwd, run }),
  });
}

export async function askForWorktree(host: Host, options: CreateOptions = {}): Promise<void> {
  const known = [...new Set(host.list.peek().map(repositoryOf).filter(Boolean))];
  await openForm({
    title: `New worktree on ${host.label}`,
    body: "A new branch, or a remote’s of that name, in a checkout of its own, with a terminal there.",
    action: "Create",
    fields: [
      { name: "worktree", label: "Branch", required: true },
      { name: "repo", label: "Repository", value: options.repo || known[0], required: true, suggestions: known },
      NAME_FIELD,
      commandField(host),
    ],
    submit: ({ worktree, repo, name, run }) => startTerminal(host, { ...options, worktree, repo, name, run }),
  });
}

export async function restoreTerminals(host: Host): Promise<void> {
  const result = await toastOnError("Could not restore them", host.call("lifecycle_restore", {}));
  for (const { terminal, error } of result?.restored ?? []) {
    const detail = error ?? terminal.notice;
    if (detail) toast(`“${titleOf(terminal)}” did not come back as it was`, { tone: "warning", detail });
  }
}

export async function renameTerminal(host: Host, terminal: Terminal): Promise<void> {
  await openForm({
    title: "Rename terminal",
    action: "Rename",
    fields: [{ name: "name", label: "Name", value: terminal.name, placeholder: titleOf(terminal), required: true }],
    submit: ({ name = "" }) => host.call("terminals_rename", { id: terminal.id, name }),
  });
}

export async function pinTerminal(host: Host, { id }: Terminal, pinned: boolean): Promise<void> {
  await toastOnError("Could not change the pin", host.call("terminals_pin", { id, pinned }));
}

export async function sleepTerminal(host: Host, terminal: Terminal): Promise<void> {
  const isSure = await openForm({
    title: `Put “${titleOf(terminal)}” to sleep?`,
    body: "Its processes end. Its screen and directory are kept, and waking it resumes its agent.",
    action: "Sleep",
  });
  if (isSure) await toastOnError("Could not put it to sleep", host.call("lifecycle_sleep", { id: terminal.id }));
}

export async function wakeTerminal(host: Host, { id }: Terminal): Promise<void> {
  focusTerminal(host, id);
  const woken = await toastOnError("Could not wake it", host.call("lifecycle_wake", { id }));
  if (woken?.notice) toast(woken.notice, { tone: "warning" });
}

export async function killTerminal(host: Host, terminal: Terminal): Promise<void> {
  const isActive = terminal.state === "active";
  const running = terminal.agent?.kind ?? terminal.foreground?.name ?? "Its program";
  const isSure = await openForm({
    title: `${isActive ? "Kill" : "Delete"} “${titleOf(terminal)}” on ${host.label}?`,
    body: isActive
      ? `This ends ${running} and all else that runs in it, and deletes its history.`
      : "This deletes its saved screen and history. It cannot be woken afterwards.",
    action: isActive ? "Kill" : "Delete",
    danger: true,
  });
  if (!isSure) return;
  const killed = host.call("lifecycle_kill", { id: terminal.id }).catch((error: unknown) => {
    if (!isKind(error, "unknown-terminal")) throw error;
  });
  await toastOnError("Could not kill it", killed);
}
