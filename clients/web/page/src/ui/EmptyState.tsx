/** Fills a view that has nothing to show, and says why. */
import type { LucideIcon } from "lucide-preact";
import type { ComponentChildren, JSX } from "preact";
import "./controls.css";

interface Props {
  icon: LucideIcon;
  title: string;
  /** Spins the icon. */
  busy?: boolean;
  children?: ComponentChildren;
  actions?: ComponentChildren;
}

export function EmptyState({ icon: Glyph, title, busy, children, actions }: Props): JSX.Element {
  return (
    <div class="empty-state" role="status">
      <span class="empty-state-icon"><Glyph class={busy ? "spin" : ""} aria-hidden="true" /></span>
      <h2>{title}</h2>
      {children && <p>{children}</p>}
      {actions && <div class="empty-state-actions">{actions}</div>}
    </div>
  );
}
