/** The whole canvas in a corner, with the controls for zooming. */
import { LayoutGrid, Minus, Plus, Scan } from "lucide-preact";
import type { JSX } from "preact";
import { arrangeAndShowAll, camera, centreOn, showAll, visibleRect, ZOOM_STEP, zoomBy } from "../layout/camera";
import { bounds } from "../layout/geometry";
import { tiles } from "../layout/tiles";
import { statusOf } from "../state/terminal";
import { Button, IconButton } from "../ui/Button";
import { drag } from "../ui/drag";

function startPanning(event: PointerEvent): void {
  const toCanvas = (event.currentTarget as SVGSVGElement).getScreenCTM()?.inverse();
  const panTo = (dx: number, dy: number): void => {
    const { x, y } = new DOMPoint(event.clientX + dx, event.clientY + dy).matrixTransform(toCanvas);
    centreOn(x, y);
  };
  panTo(0, 0);
  drag(event, panTo);
}

export function Minimap(): JSX.Element {
  const viewport = visibleRect.value;
  const all = bounds([viewport, ...tiles.value.map(({ rect }) => rect)]);
  return (
    <div class="minimap">
      <svg viewBox={`${all.x} ${all.y} ${all.w} ${all.h}`} role="img" aria-label="Minimap" onPointerDown={startPanning}>
        {tiles.value.map(({ root, rect: { x, y, w, h } }) => (
          <rect key={root.id} class={`minimap-tile status-${statusOf(root)}`} x={x} y={y} width={w} height={h} rx={30} />
        ))}
        <rect class="minimap-view" x={viewport.x} y={viewport.y} width={viewport.w} height={viewport.h} rx={30} />
      </svg>
      <div class="minimap-tools">
        <IconButton icon={Minus} label="Zoom out" onClick={() => zoomBy(1 / ZOOM_STEP)} />
        <Button tone="quiet" class="minimap-zoom" title="Actual size" onClick={() => zoomBy(1 / camera.peek().zoom)}>
          {Math.round(camera.value.zoom * 100)}%
        </Button>
        <IconButton icon={Plus} label="Zoom in" onClick={() => zoomBy(ZOOM_STEP)} />
        <IconButton icon={Scan} label="Show all" onClick={showAll} />
        <IconButton icon={LayoutGrid} label="Arrange by repository" onClick={arrangeAndShowAll} />
      </div>
    </div>
  );
}
