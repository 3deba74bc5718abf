/** A tile's children, side by side under their parent. Those that do not fit are in a menu. */
import { Layers } from "lucide-preact";
import type { JSX } from "preact";
import { useRef } from "preact/hooks";
import { clamp } from "../layout/geometry";
import { previewLayout, saveLayout, type Tile, withUnsavedLayout } from "../layout/tiles";
import { focusedId, focusTerminal } from "../state/focus";
import type { Host } from "../state/host";
import { STATUS_LABELS, statusOf, titleOf } from "../state/terminal";
import { TerminalPane } from "../terminal/TerminalPane";
import { Button } from "../ui/Button";
import { drag, dragByKeys } from "../ui/drag";
import { openMenu } from "../ui/Menu";
import { TitleBar } from "./TitleBar";

const SPLIT_WIDTH = 340;
const clampShare = (share: number): number => clamp(share, 0.15, 0.85);
const validShare = (share: unknown): number => (typeof share === "number" && share > 0 ? clampShare(share) : 0.45);

export function Splits({ host, tile: { root, children }, width }: { host: Host; tile: Tile; width: number }): JSX.Element {
  const share = validShare(withUnsavedLayout(root).subPanel?.share);
  const count = clamp(Math.floor(width / SPLIT_WIDTH), 1, children.length);
  const focused = children.findIndex(({ id }) => id === focusedId.value);
  const first = useRef(0);
  first.current = Math.min(focused < 0 ? first.current : clamp(first.current, focused - count + 1, focused), children.length - count);

  function startResizing(event: PointerEvent): void {
    const height = (event.currentTarget as Element).parentElement?.getBoundingClientRect().height ?? 1;
    let subPanel = { share };
    drag(
      event,
      (_, dy) => previewLayout(root.id, { subPanel: (subPanel = { share: clampShare(share - dy / height) }) }),
      () => void saveLayout(host, root.id, { subPanel }),
    );
  }

  const listAll = (event: MouseEvent): void =>
    openMenu(event, "Splits", children.map((child) => ({
      label: titleOf(child),
      hint: STATUS_LABELS[statusOf(child)],
      run: () => focusTerminal(host, child.id),
    })));

  return (
    <>
      <div
        class="split-divider"
        role="separator"
        tabIndex={0}
        aria-label="Height of the splits"
        aria-valuenow={Math.round(share * 100)}
        onPointerDown={startResizing}
        onKeyDown={(event) => dragByKeys(event, 0.05, (_, dy) => void saveLayout(host, root.id, { subPanel: { share: validShare(share - dy) } }))}
      />
      <div class="splits" style={{ height: `${share * 100}%` }}>
        {children.slice(first.current, first.current + count).map((child, i) => (
          <div key={child.id} class="split" role="group" aria-label={titleOf(child)}>
            <TitleBar host={host} terminal={child} onName={{ onClick: () => focusTerminal(host, child.id) }}>
              {i === count - 1 && count < children.length && (
                <Button tone="quiet" icon={Layers} title="All splits" onClick={listAll}>+{children.length - count}</Button>
              )}
            </TitleBar>
            <TerminalPane host={host} terminal={child} />
          </div>
        ))}
      </div>
    </>
  );
}
