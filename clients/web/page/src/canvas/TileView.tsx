/** One tile: its title bar, its terminal, its splits, and the edges by which it is resized. */
import { Maximize2, Minimize2, Minus } from "lucide-preact";
import type { JSX } from "preact";
import { camera, isMaximised, viewSize } from "../layout/camera";
import { MIN_SIZE, type Rect } from "../layout/geometry";
import { previewLayout, saveLayout, setDetached, type Tile, tileOf } from "../layout/tiles";
import { focusedId, focusTerminal, rememberFocus } from "../state/focus";
import type { Host } from "../state/host";
import { activityOf, STATUS_LABELS, statusOf, titleOf } from "../state/terminal";
import { StatusIcon } from "../terminal/badges";
import { TerminalPane } from "../terminal/TerminalPane";
import { IconButton } from "../ui/Button";
import { drag, dragByKeys } from "../ui/drag";
import { Splits } from "./Splits";
import { TitleBar } from "./TitleBar";

const EDGES = ["n", "e", "s", "w", "ne", "nw", "sw", "se"];
const GRID = 8;

/** `edge` names the sides that move, such as "se". If it is empty, the whole rectangle moves. */
function movedRect({ x, y, w, h }: Rect, edge: string, byX: number, byY: number): Rect {
  const [dx, dy] = [Math.round(byX / GRID) * GRID, Math.round(byY / GRID) * GRID];
  if (!edge) return { x: x + dx, y: y + dy, w, h };
  const width = Math.max(MIN_SIZE.w, w + (edge.includes("e") ? dx : edge.includes("w") ? -dx : 0));
  const height = Math.max(MIN_SIZE.h, h + (edge.includes("s") ? dy : edge.includes("n") ? -dy : 0));
  return { x: edge.includes("w") ? x + w - width : x, y: edge.includes("n") ? y + h - height : y, w: width, h: height };
}

/** Shown in place of the terminal when zoomed out, where a screen is unreadable and many would be drawn. */
function Summary({ host, tile: { root, children } }: { host: Host; tile: Tile }): JSX.Element {
  return (
    <button type="button" class="tile-summary" onClick={() => focusTerminal(host, root.id)}>
      <strong class="ellipsis">{titleOf(root)}</strong>
      <span class={`status-${statusOf(root)}`}><StatusIcon terminal={root} />{STATUS_LABELS[statusOf(root)]}</span>
      <span class="muted ellipsis">{activityOf(root)}</span>
      <span>{children.map((child) => <StatusIcon key={child.id} terminal={child} />)}</span>
    </button>
  );
}

export function TileView({ host, tile, fillsCanvas, isZoomedOut }: { host: Host; tile: Tile; fillsCanvas: boolean; isZoomedOut: boolean }): JSX.Element {
  const { root, rect } = tile;
  const isFocused = tileOf(focusedId.value)?.root.id === root.id;

  function startDragging(event: PointerEvent, edge: string): void {
    if (fillsCanvas) return;
    const { zoom } = camera.peek();
    let canvasLayout = rect;
    rememberFocus(host, root.id);
    drag(
      event,
      (dx, dy) => previewLayout(root.id, { canvasLayout: (canvasLayout = movedRect(rect, edge, dx / zoom, dy / zoom)) }),
      () => void saveLayout(host, root.id, { canvasLayout }),
    );
  }

  const onNameKeyDown = (event: KeyboardEvent): void =>
    dragByKeys(event, 3 * GRID, (dx, dy) => void saveLayout(host, root.id, { canvasLayout: movedRect(rect, event.shiftKey ? "se" : "", dx, dy) }));

  function toggleMaximised(): void {
    isMaximised.value = !fillsCanvas;
    focusTerminal(host, (isFocused && focusedId.peek()) || root.id);
  }

  return (
    <section
      class={`tile tile-${statusOf(root)} ${isFocused ? "tile-focused" : ""} ${fillsCanvas ? "tile-maximised" : ""}`}
      style={fillsCanvas ? undefined : { left: `${rect.x}px`, top: `${rect.y}px`, width: `${rect.w}px`, height: `${rect.h}px` }}
      data-tile={root.id}
      aria-label={`${titleOf(root)} on ${host.label}`}
    >
      <div class="tile-body">
        <TitleBar
          host={host}
          terminal={root}
          onName={{ onClick: () => focusTerminal(host, root.id), onKeyDown: onNameKeyDown, title: "Arrow keys move it; with Shift they resize it" }}
          onPointerDown={(event) => startDragging(event, "")}
          onDblClick={toggleMaximised}
        >
          <IconButton icon={Minus} label="Detach: hide it, and leave it running" onClick={() => setDetached(host, root, true)} />
          <IconButton icon={fillsCanvas ? Minimize2 : Maximize2} label={fillsCanvas ? "Back to the canvas" : "Maximise"} onClick={toggleMaximised} />
        </TitleBar>
        {isZoomedOut ? <Summary host={host} tile={tile} /> : <TerminalPane host={host} terminal={root} />}
        {!isZoomedOut && tile.children.length > 0 && <Splits host={host} tile={tile} width={fillsCanvas ? viewSize.value.w : rect.w} />}
      </div>
      {!fillsCanvas && EDGES.map((edge) => <div key={edge} class={`edge edge-${edge}`} onPointerDown={(event) => startDragging(event, edge)} />)}
    </section>
  );
}
