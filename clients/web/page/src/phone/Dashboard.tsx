/** A phone's first view: a card for each terminal. */
import { Ellipsis, Plus, Settings, SquareTerminal, Trash2 } from "lucide-preact";
import type { JSX } from "preact";
import { settingCommands } from "../commands/commands";
import { createMenu, terminalMenu } from "../commands/menus";
import { NeedsYou } from "../dock/NeedsYou";
import { HostTabs } from "../hosts/HostTabs";
import { HostPlaceholder, Outage } from "../hosts/Outage";
import { RestoreCard } from "../hosts/RestoreCard";
import { createTerminal, killTerminal } from "../state/actions";
import { focusTerminal } from "../state/focus";
import type { Host, HostedTerminal } from "../state/host";
import { STATUS_LABELS, statusOf, titleOf } from "../state/terminal";
import { Age, BrainBadge, BranchChip, PrBadge, StatusIcon, UnreadMark } from "../terminal/badges";
import { Button, IconButton } from "../ui/Button";
import { EmptyState } from "../ui/EmptyState";
import { openMenu } from "../ui/Menu";

function Card({ host, terminal }: HostedTerminal): JSX.Element {
  const [title, status] = [titleOf(terminal), statusOf(terminal)];
  return (
    <li class="card" data-card={terminal.id}>
      <button type="button" class="card-open" onClick={() => focusTerminal(host, terminal.id)}>
        <span class="dock-line">
          <StatusIcon terminal={terminal} />
          <bdi class="dock-title ellipsis">{title}</bdi>
          <UnreadMark terminal={terminal} />
          <Age since={terminal.lastActivityAt} />
        </span>
        <span class="card-directory muted ellipsis"><bdi>{terminal.cwd}</bdi></span>
        <span class="dock-line">
          <span class={`chip status-${status}`}>{status === "idle" || status === "busy" ? (terminal.foreground?.name ?? STATUS_LABELS[status]) : STATUS_LABELS[status]}</span>
          <BrainBadge terminal={terminal} />
          <BranchChip git={terminal.git} />
          <PrBadge pr={terminal.pr} plain />
        </span>
      </button>
      <div class="card-tools">
        <IconButton icon={Ellipsis} label={`Menu of ${title}`} onClick={(event) => openMenu(event, title, terminalMenu(host, terminal))} />
        <IconButton icon={Trash2} label={`Kill and delete ${title}`} onClick={() => killTerminal(host, terminal)} />
      </div>
    </li>
  );
}

export function Dashboard({ host }: { host: Host }): JSX.Element {
  const create = <Button tone="primary" icon={Plus} onClick={() => createTerminal(host)}>New terminal</Button>;
  return (
    <>
      <header class="top-bar">
        <h1 class="brand"><img src="/icon.svg" alt="" width={26} height={26} />kolu</h1>
        <div class="top-bar-tools">
          <Button tone="primary" icon={Plus} aria-haspopup="menu" onClick={(event) => openMenu(event, "New", createMenu())}>New</Button>
          <IconButton icon={Settings} label="Settings" aria-haspopup="menu" onClick={(event) => openMenu(event, "Settings", settingCommands())} />
        </div>
      </header>
      <main class="dashboard">
        <HostTabs />
        <Outage host={host} />
        <RestoreCard key={host.alias} host={host} />
        <NeedsYou />
        {!host.loaded.value && <HostPlaceholder host={host} />}
        {host.loaded.value && !host.list.value.length && (
          <EmptyState icon={SquareTerminal} title={`No terminals on ${host.label}`} actions={create} />
        )}
        {host.grouped().map(({ root, name, items }) => (
          <div key={root}>
            <h2 class="dock-heading">{name}</h2>
            <ul class="cards">{items.map((terminal) => <Card key={terminal.id} host={host} terminal={terminal} />)}</ul>
          </div>
        ))}
      </main>
    </>
  );
}
