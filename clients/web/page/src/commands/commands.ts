/** The commands of the palette. shortcuts.ts binds keys to some of them, by id. */
import { signal } from "@preact/signals";
import {
  AArrowDown, AArrowUp, ArrowLeft, ArrowRight, Bell, LayoutGrid, LogOut, Maximize2, MessageCircleWarning, Monitor, Moon,
  PanelLeft, PanelRight, Scan, Server, Sun, ZoomIn, ZoomOut,
} from "lucide-preact";
import { askForHost } from "../hosts/HostTabs";
import { arrangeAndShowAll, isMaximised, showAll, ZOOM_STEP, zoomBy } from "../layout/camera";
import { clamp } from "../layout/geometry";
import { notifies, toggleNotifications } from "../notify/notifications";
import { focusedId, focusedTerminal, focusTerminal } from "../state/focus";
import { agentsToReview, currentHost, hosts, selectHost } from "../state/hosts";
import { isPanelOpen } from "../state/panel";
import { FONT_SIZE, fontSize, preference, themeChoice } from "../state/preferences";
import { toast, toastOnError } from "../ui/Toast";
import { logOut } from "../wire/login";
import { createMenu, terminalMenu } from "./menus";
import { type Command, shortcutOf, withShortcut } from "./shortcuts";

export const isPaletteOpen = signal(false);
export const isDockOpen = preference("dock", true);

function focusNeighbour(by: number): void {
  const order = currentHost.peek().grouped().flatMap(({ items }) => items);
  const next = order.at((order.findIndex(({ id }) => id === focusedId.peek()) + by) % order.length);
  if (next) focusTerminal(currentHost.peek(), next.id);
}

function focusNextAgent(): void {
  const queue = agentsToReview.peek();
  const next = queue[(queue.findIndex(({ terminal }) => terminal.id === focusedId.peek()) + 1) % queue.length];
  if (next) focusTerminal(next.host, next.terminal.id);
  else toast("No agent needs you", { tone: "success" });
}

function leaveTerminal(): void {
  const places = [".dock [aria-current=true]", ".dock button", ".top-bar button"];
  places.map((each) => document.querySelector<HTMLElement>(each)).find(Boolean)?.focus();
}

function toggleMaximised(): void {
  const id = focusedId.peek();
  isMaximised.value = !isMaximised.peek();
  if (id) focusTerminal(currentHost.peek(), id);
}

export function settingCommands(): Command[] {
  const resize = (by: number) => () => (fontSize.value = clamp(fontSize.peek() + by, FONT_SIZE.min, FONT_SIZE.max));
  const themes = [["system", "System theme", Monitor], ["light", "Light theme", Sun], ["dark", "Dark theme", Moon]] as const;
  return [
    ...themes.map(([id, label, icon]) => ({ id, label, icon, checked: themeChoice.peek() === id, run: () => (themeChoice.value = id) })),
    { id: "larger", label: "Larger text", icon: AArrowUp, run: resize(1) },
    { id: "smaller", label: "Smaller text", icon: AArrowDown, run: resize(-1) },
    { id: "notify", label: "Notifications", icon: Bell, checked: notifies.peek(), run: toggleNotifications },
    { id: "logOut", label: "Log out", icon: LogOut, run: () => toastOnError("Could not log out", logOut()) },
  ];
}

export function commands(): Command[] {
  const [host, terminal] = [currentHost.peek(), focusedTerminal.peek()];
  const own = terminal ? terminalMenu(host, terminal).filter((entry) => entry !== "separator") : [];
  return [
    { id: "nextAgent", label: "Go to the next agent that needs you", icon: MessageCircleWarning, run: focusNextAgent },
    ...createMenu(),
    ...own.filter(({ id }) => id !== "worktree"),
    { id: "next", label: "Next terminal", icon: ArrowRight, run: () => focusNeighbour(1) },
    { id: "previous", label: "Previous terminal", icon: ArrowLeft, run: () => focusNeighbour(focusedId.peek() ? -1 : 0) },
    { id: "leave", label: "Move the keyboard out of the terminal", run: leaveTerminal },
    { id: "maximise", label: isMaximised.peek() ? "Back to the canvas" : "Maximise", icon: Maximize2, run: toggleMaximised },
    { id: "arrange", label: "Arrange by repository", icon: LayoutGrid, run: arrangeAndShowAll },
    { id: "all", label: "Show all", icon: Scan, run: showAll },
    { id: "zoomIn", label: "Zoom in", icon: ZoomIn, run: () => zoomBy(ZOOM_STEP) },
    { id: "zoomOut", label: "Zoom out", icon: ZoomOut, run: () => zoomBy(1 / ZOOM_STEP) },
    { id: "dock", label: "Show or hide the dock", icon: PanelLeft, run: () => (isDockOpen.value = !isDockOpen.peek()) },
    { id: "panel", label: "Show or hide the code and the brain", icon: PanelRight, run: () => (isPanelOpen.value = !isPanelOpen.peek()) },
    ...hosts.peek().filter((other) => other !== host).map((other) => (
      { id: `host ${other.alias}`, label: `Switch to ${other.label}`, icon: Server, run: () => selectHost(other) }
    )),
    { id: "addHost", label: "Add a host…", icon: Server, run: askForHost },
    ...settingCommands(),
  ].map(withShortcut);
}

export function handleShortcut(event: KeyboardEvent): void {
  const id = shortcutOf(event);
  if (!id) return;
  event.preventDefault();
  event.stopPropagation();
  if (id === "palette") isPaletteOpen.value = !isPaletteOpen.peek();
  else if (!document.querySelector("dialog[open]")) void commands().find((command) => command.id === id)?.run();
}
