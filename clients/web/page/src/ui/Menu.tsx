/** One pop-up menu at a time, for the pointer and for the keyboard. */
import { signal } from "@preact/signals";
import { Check, type LucideIcon } from "lucide-preact";
import type { JSX } from "preact";
import { useLayoutEffect, useRef } from "preact/hooks";
import "./overlays.css";

export interface MenuAction {
  label: string;
  icon?: LucideIcon;
  /** Shown at the right, such as its shortcut. */
  hint?: string;
  danger?: boolean;
  checked?: boolean;
  run: () => unknown;
}

/** False and undefined entries are left out, so that entries can be conditional. */
type MenuItem = MenuAction | "separator" | false | undefined;

interface OpenMenu {
  label: string;
  items: (MenuAction | "separator")[];
  x: number;
  y: number;
}

const MARGIN = 8;
const open = signal<OpenMenu | undefined>(undefined);

/** Opens at the pointer for a context menu, else under the control that the event is for. */
export function openMenu(event: MouseEvent, label: string, entries: MenuItem[]): void {
  event.preventDefault();
  event.stopPropagation();
  const box = (event.currentTarget as Element).getBoundingClientRect();
  const at = event.type === "contextmenu" ? { x: event.clientX, y: event.clientY } : { x: box.left, y: box.bottom + 4 };
  const items = entries
    .filter((item) => item !== false && item !== undefined)
    .filter((item, i, all) => item !== "separator" || (i > 0 && i < all.length - 1 && all[i + 1] !== "separator"));
  open.value = { label, items, ...at };
}

function moveFocus(event: KeyboardEvent, menu: HTMLElement): void {
  const rows = [...menu.querySelectorAll("button")];
  const at = rows.indexOf(document.activeElement as HTMLButtonElement);
  const steps: Record<string, number> = { ArrowDown: at + 1, ArrowUp: Math.max(at, 0) - 1, Home: 0, End: -1 };
  const step = steps[event.key];
  const next =
    step === undefined
      ? [...rows.slice(at + 1), ...rows].find(
          (row) => event.key.length === 1 && row.textContent.toLowerCase().startsWith(event.key.toLowerCase()),
        )
      : rows.at(step % rows.length);
  if (!next) return;
  event.preventDefault();
  next.focus();
}

function Menu({ menu }: { menu: OpenMenu }): JSX.Element {
  const element = useRef<HTMLDialogElement>(null);
  useLayoutEffect(() => {
    const dialog = element.current!;
    dialog.showModal();
    dialog.style.left = `${Math.max(MARGIN, Math.min(menu.x, innerWidth - dialog.offsetWidth - MARGIN))}px`;
    dialog.style.top = `${Math.max(MARGIN, Math.min(menu.y, innerHeight - dialog.offsetHeight - MARGIN))}px`;
  }, [menu]);

  // Closing gives the focus back, which must come before an action that moves it.
  const close = (event: Event): void => {
    event.preventDefault();
    element.current?.close();
    open.value = undefined;
  };

  return (
    <dialog
      ref={element}
      class="menu"
      aria-label={menu.label}
      onCancel={close}
      onMouseDown={(event) => event.target === element.current && close(event)}
      onContextMenu={(event) => event.preventDefault()}
      onKeyDown={(event) => (event.key === "Tab" ? close(event) : moveFocus(event, event.currentTarget))}
    >
      <div role="menu" aria-label={menu.label}>
        {menu.items.map((item, index) => {
          if (item === "separator") return <hr key={index} />;
          const Glyph = item.checked ? Check : item.icon;
          return (
            <button
              key={index}
              type="button"
              role={item.checked === undefined ? "menuitem" : "menuitemcheckbox"}
              aria-checked={item.checked}
              class={item.danger ? "menu-danger" : ""}
              onPointerMove={(event) => event.currentTarget.focus()}
              onClick={(event) => {
                close(event);
                void item.run();
              }}
            >
              <span class="menu-icon">{Glyph && <Glyph aria-hidden="true" />}</span>
              <span class="ellipsis">{item.label}</span>
              {item.hint && <span class="menu-hint" aria-hidden="true">{item.hint}</span>}
            </button>
          );
        })}
      </div>
    </dialog>
  );
}

export function Menus(): JSX.Element | null {
  return open.value ? <Menu menu={open.value} /> : null;
}
