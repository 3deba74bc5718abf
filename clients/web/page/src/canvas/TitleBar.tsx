/** The bar above a terminal, with its name, badges and menu. */
import { Ellipsis, Pin } from "lucide-preact";
import type { ComponentChildren, JSX } from "preact";
import { terminalMenu } from "../commands/menus";
import { focusedId } from "../state/focus";
import type { HostedTerminal } from "../state/host";
import { titleOf } from "../state/terminal";
import { AgentBadge, BrainBadge, BranchChip, PrBadge, UnreadMark } from "../terminal/badges";
import { IconButton } from "../ui/Button";
import { openMenu } from "../ui/Menu";

interface Props extends HostedTerminal {
  /** Attributes for the button that shows the name. */
  onName: Pick<JSX.IntrinsicElements["button"], "onClick" | "onKeyDown" | "title">;
  onPointerDown?: (event: PointerEvent) => void;
  onDblClick?: () => void;
  /** More buttons. */
  children?: ComponentChildren;
}

const isOnControl = ({ target }: Event): boolean => (target as Element).closest("a, .button") !== null;

export function TitleBar({ host, terminal, onName, onPointerDown, onDblClick, children }: Props): JSX.Element {
  const menu = (event: MouseEvent): void => openMenu(event, titleOf(terminal), terminalMenu(host, terminal));
  return (
    <div
      class={`title-bar ${focusedId.value === terminal.id ? "title-bar-focused" : ""}`}
      onContextMenu={menu}
      onPointerDown={(event) => isOnControl(event) || onPointerDown?.(event)}
      onDblClick={(event) => isOnControl(event) || onDblClick?.()}
    >
      <UnreadMark terminal={terminal} />
      <button type="button" class="title-name ellipsis" {...onName}><bdi>{titleOf(terminal)}</bdi></button>
      {terminal.pinned && <Pin class="muted" role="img" aria-label="Pinned" />}
      <AgentBadge terminal={terminal} />
      <BrainBadge terminal={terminal} />
      <BranchChip git={terminal.git} />
      <PrBadge pr={terminal.pr} />
      <bdi class="title-program ellipsis muted">{terminal.foreground?.title ?? terminal.foreground?.name}</bdi>
      {children}
      <IconButton icon={Ellipsis} label="Terminal menu" aria-haspopup="menu" onClick={menu} />
    </div>
  );
}
