import { Maximize2, Minimize2, Minus } from "lucide-preact";
import type { JSX } from "preact";
import { author, sketch } from "../state/authored";
import { focusedId, focusTerminal, noteFocus } from "../state/focus";
import type { Host } from "../state/host";
import { doingOf, STATUS_LABELS, statusOf, titleOf } from "../state/terminal";
import { TerminalPane } from "../terminal/TerminalPane";
import { StatusIcon } from "../ui/badges";
import { IconButton } from "../ui/Button";
import { drag, nudge } from "../ui/drag";
import type { Rect } from "../canvas/geometry";
import { camera, isMaximised, room } from "./camera";
import { SMALLEST } from "./geometry";
import { Splits } from "./Splits";
import { setDetached, type Tile, tileOf } from "./tiles";
import { TitleBar } from "./TitleBar";

const EDGES = ["n", "e", "s", "w", "ne", "nw", "sw", "se"];
const GRID = 8;

/** `edge` names the sides that move; without any, the whole does. */
function reshaped({ x, y, w, h }: Rect, edge: string, byX: number, byY: number): Rect {
  const [dx, dy] = [Math.round(byX / GRID) * GRID, Math.round(byY / GRID) * GRID];
  if (!edge) return { x: x + dx, y: y + dy, w, h };
  const width = Math.max(SMALLEST.w, w + (edge.includes("e") ? dx : edge.includes("w") ? -dx : 0));
  const height = Math.max(SMALLEST.h, h + (edge.includes("s") ? dy : edge.includes("n") ? -dy : 0));
  return { x: edge.includes("w") ? x + w - width : x, y: edge.includes("n") ? y + h - height : y, w: width, h: height };
}

/** From afar a screen cannot be read, and many would be drawn for nothing. */
function Summary({ host, tile: { root, children } }: { host: Host; tile: Tile }): JSX.Element {
  return (
    <button type="button" class="tile-summary" onClick={() => focusTerminal(host, root.id)}>
      <strong class="ellipsis">{titleOf(root)}</strong>
      <span class={`status-${statusOf(root)}`}><StatusIcon terminal={root} />{STATUS_LABELS[statusOf(root)]}</span>
      <span class="muted ellipsis">{doingOf(root)}</span>
      <span>{children.map((child) => <StatusIcon key={child.id} terminal={child} />)}</span>
    </button>
  );
}

export function TileView({ host, tile, isWhole, isFar }: { host: Host; tile: Tile; isWhole: boolean; isFar: boolean }): JSX.Element {
  const { root, rect } = tile;
  const isFocused = tileOf(focusedId.value)?.root.id === root.id;

  function startShaping(event: PointerEvent, edge: string): void {
    if (isWhole) return;
    const { zoom } = camera.peek();
    let canvasLayout = rect;
    noteFocus(host, root.id);
    drag(
      event,
      (dx, dy) => sketch(root.id, { canvasLayout: (canvasLayout = reshaped(rect, edge, dx / zoom, dy / zoom)) }),
      () => void author(host, root.id, { canvasLayout }),
    );
  }

  const shapeByKey = (event: KeyboardEvent): void =>
    nudge(event, 3 * GRID, (dx, dy) => void author(host, root.id, { canvasLayout: reshaped(rect, event.shiftKey ? "se" : "", dx, dy) }));

  function toggleMaximised(): void {
    isMaximised.value = !isWhole;
    focusTerminal(host, (isFocused && focusedId.peek()) || root.id);
  }

  return (
    <section
      class={`tile tile-${statusOf(root)} ${isFocused ? "tile-focused" : ""} ${isWhole ? "tile-whole" : ""}`}
      style={isWhole ? undefined : { left: `${rect.x}px`, top: `${rect.y}px`, width: `${rect.w}px`, height: `${rect.h}px` }}
      data-tile={root.id}
      aria-label={`${titleOf(root)} on ${host.label}`}
    >
      <div class="tile-body">
        <TitleBar
          host={host}
          terminal={root}
          onName={{ onClick: () => focusTerminal(host, root.id), onKeyDown: shapeByKey, title: "Arrow keys move it; with Shift they resize it" }}
          onPointerDown={(event) => startShaping(event, "")}
          onDblClick={toggleMaximised}
        >
          <IconButton icon={Minus} label="Detach: hide it, and leave it running" onClick={() => setDetached(host, root, true)} />
          <IconButton icon={isWhole ? Minimize2 : Maximize2} label={isWhole ? "Back to the canvas" : "Maximise"} onClick={toggleMaximised} />
        </TitleBar>
        {isFar ? <Summary host={host} tile={tile} /> : <TerminalPane host={host} terminal={root} />}
        {!isFar && tile.children.length > 0 && <Splits host={host} tile={tile} width={isWhole ? room.value.w : rect.w} />}
      </div>
      {!isWhole && EDGES.map((edge) => <div key={edge} class={`edge edge-${edge}`} onPointerDown={(event) => startShaping(event, edge)} />)}
    </section>
  );
}
