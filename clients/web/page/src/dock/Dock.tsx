/** Every terminal of the host that is shown, and above them the agents on any host that wait for an answer. */
import { FolderGit2, Minus, Pin, Plus } from "lucide-preact";
import type { JSX } from "preact";
import { terminalMenu } from "../commands/menus";
import { isDetached } from "../layout/tiles";
import { createTerminal } from "../state/actions";
import { focusedId, focusTerminal } from "../state/focus";
import type { Host, HostedTerminal } from "../state/host";
import { activityOf, STATUS_LABELS, statusOf, titleOf } from "../state/terminal";
import { Age, BrainBadge, PrBadge, StatusIcon, UnreadMark } from "../terminal/badges";
import { IconButton } from "../ui/Button";
import { openMenu } from "../ui/Menu";
import { NeedsYou } from "./NeedsYou";
import "./dock.css";

function Row({ host, terminal }: HostedTerminal): JSX.Element {
  const status = statusOf(terminal);
  const words = [terminal.agent || terminal.state !== "active" ? STATUS_LABELS[status] : activityOf(terminal), terminal.git?.branch];
  return (
    <button
      type="button"
      class={`dock-row ${host.rootOf(terminal) === terminal ? "" : "dock-child"}`}
      data-row={terminal.id}
      aria-current={focusedId.value === terminal.id}
      onClick={() => focusTerminal(host, terminal.id)}
      onContextMenu={(event) => openMenu(event, titleOf(terminal), terminalMenu(host, terminal))}
    >
      <span class="dock-line">
        <StatusIcon terminal={terminal} />
        <bdi class="dock-title ellipsis">{titleOf(terminal)}</bdi>
        {terminal.pinned && <Pin class="muted" role="img" aria-label="Pinned" />}
        {isDetached(terminal) && <Minus class="muted" role="img" aria-label="Detached" />}
        <UnreadMark terminal={terminal} />
        <Age since={terminal.agent ? terminal.since : (terminal.sleptAt ?? terminal.parkedAt)} />
      </span>
      <span class="dock-line dock-detail">
        <span class="muted ellipsis">{words.filter(Boolean).join(" · ")}</span>
        <BrainBadge terminal={terminal} />
        <PrBadge pr={terminal.pr} plain />
      </span>
    </button>
  );
}

function moveFocus(event: KeyboardEvent): void {
  const rows = [...(event.currentTarget as Element).querySelectorAll<HTMLElement>(".dock-row, .question")];
  const step = { ArrowDown: 1, ArrowUp: -1 }[event.key];
  if (!step) return;
  event.preventDefault();
  rows.at((rows.indexOf(event.target as HTMLElement) + step) % rows.length)?.focus();
}

export function Dock({ host }: { host: Host }): JSX.Element {
  return (
    <nav class="dock" aria-label="Terminals" onKeyDown={moveFocus}>
      <NeedsYou />
      {host.grouped().map(({ root, name, items }) => (
        <div key={root} role="group" aria-label={name}>
          <div class="dock-heading" title={root}>
            {root && <FolderGit2 aria-hidden="true" />}
            <h2 class="ellipsis">{name}</h2>
            <IconButton icon={Plus} label={`New terminal in ${root || "the home folder"}`} onClick={() => createTerminal(host, { cwd: root || undefined })} />
          </div>
          {items.map((terminal) => <Row key={terminal.id} host={host} terminal={terminal} />)}
        </div>
      ))}
      {host.loaded.value && !host.list.value.length && <p class="muted dock-empty">Terminals are listed here, by repository.</p>}
    </nav>
  );
}
