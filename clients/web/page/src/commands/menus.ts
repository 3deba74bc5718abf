/** The menu that creates terminals, and the menu of one terminal. The palette lists their entries too. */
import {
  ArrowUpToLine, Brain, ClipboardPaste, Columns2, Copy, FileCode, GitFork, Minus, Moon, Pencil, Pin, PinOff, Plus, Search,
  SquareTerminal, Sun, Trash2, Unplug, Upload,
} from "lucide-preact";
import type { Rect } from "../layout/geometry";
import { isDetached, setDetached } from "../layout/tiles";
import { isPhone } from "../lib/device";
import {
  askForTerminal, askForWorktree, createTerminal, killTerminal, pinTerminal, renameTerminal, sleepTerminal, wakeTerminal,
} from "../state/actions";
import { focusedTerminal } from "../state/focus";
import type { Host } from "../state/host";
import { currentHost } from "../state/hosts";
import { showPanel } from "../state/panel";
import type { Terminal } from "../state/terminal";
import { copy, readClipboard } from "../terminal/clipboard";
import { type Emulator, emulators } from "../terminal/emulator";
import { pickFiles } from "../terminal/upload";
import { toastOnError } from "../ui/Toast";
import { type Command, withShortcut } from "./shortcuts";

type Entry = Command | "separator" | false | null | undefined;

/** New terminals start in the directory of the focused one. `canvasLayout` is a position for the new tile. */
export function createMenu(canvasLayout?: Rect): Command[] {
  const [host, near] = [currentHost.peek(), focusedTerminal.peek()];
  return [
    { id: "new", label: "New terminal", icon: Plus, run: () => createTerminal(host, { canvasLayout, cwd: near?.cwd }) },
    { id: "newWith", label: "New terminal with…", icon: SquareTerminal, run: () => askForTerminal(host, { canvasLayout, cwd: near?.cwd }) },
    { id: "worktree", label: "New worktree…", icon: GitFork, run: () => askForWorktree(host, { canvasLayout, repo: near?.git?.mainRepoRoot }) },
  ].map(withShortcut);
}

function screenEntries(host: Host, emulator: Emulator, isActive: boolean): Entry[] {
  const selection = emulator.shown.peek().getSelection();
  return [
    { id: "find", label: "Find…", icon: Search, run: () => (emulator.isSearching.value = true) },
    { id: "start", label: "Go to the start of history", icon: ArrowUpToLine, run: () => emulator.goToStart?.() },
    selection !== "" && { id: "copy", label: "Copy", icon: Copy, run: () => copy(selection) },
    isActive && { id: "paste", label: "Paste", icon: ClipboardPaste, run: () => readClipboard().then((text) => text && emulator.paste(text)) },
    isActive && { id: "upload", label: "Send a file…", icon: Upload, run: () => pickFiles(host, emulator) },
  ];
}

export function terminalMenu(host: Host, terminal: Terminal): (Command | "separator")[] {
  const { id, cwd, git, pinned } = terminal;
  const isActive = terminal.state === "active";
  const emulator = emulators.peek().get(id);
  const hasCanvas = !isPhone.peek();
  const entries: Entry[] = [
    ...(emulator ? screenEntries(host, emulator, isActive) : []),
    git && { id: "code", label: "Show its code", icon: FileCode, run: () => showPanel(host, id, "code") },
    { id: "brain", label: "Show its brain", icon: Brain, run: () => showPanel(host, id, "brain") },
    "separator",
    hasCanvas && { id: "split", label: "Split", icon: Columns2, run: () => createTerminal(host, { parentId: id, cwd }) },
    git && { id: "worktree", label: "New worktree…", icon: GitFork, run: () => askForWorktree(host, { repo: git.mainRepoRoot }) },
    { id: "rename", label: "Rename…", icon: Pencil, run: () => renameTerminal(host, terminal) },
    { id: "pin", label: pinned ? "Unpin" : "Pin", icon: pinned ? PinOff : Pin, run: () => pinTerminal(host, terminal, !pinned) },
    "separator",
    hasCanvas && !isDetached(terminal) && { id: "detach", label: "Detach", icon: Minus, run: () => setDetached(host, terminal, true) },
    terminal.viewers > (emulator ? 1 : 0) && {
      ...{ id: "detachAll", label: "Detach every window", icon: Unplug },
      run: () => toastOnError("Could not detach them", host.call("terminals_detach", { id })),
    },
    isActive
      ? { id: "sleep", label: "Sleep…", icon: Moon, run: () => sleepTerminal(host, terminal) }
      : { id: "wake", label: "Wake", icon: Sun, run: () => wakeTerminal(host, terminal) },
    { id: "kill", label: isActive ? "Kill…" : "Delete…", icon: Trash2, danger: true, run: () => killTerminal(host, terminal) },
  ];
  return entries.flatMap((entry) => (!entry ? [] : entry === "separator" ? entry : withShortcut(entry)));
}
