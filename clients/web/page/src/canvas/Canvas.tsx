/** The canvas. Only the tiles in view get an element, an emulator and a connection. */
import { computed, effect, untracked } from "@preact/signals";
import { LayoutGrid, Plus, Scan, SquareTerminal } from "lucide-preact";
import type { JSX } from "preact";
import { useLayoutEffect, useRef } from "preact/hooks";
import { createMenu } from "../commands/menus";
import { arrangeAndShowAll, camera, isMaximised, pan, reveal, showAll, viewSize, visibleRect } from "../layout/camera";
import { overlap, TILE } from "../layout/geometry";
import { saveNewPositions, setDetached, tileOf, tiles } from "../layout/tiles";
import { createTerminal } from "../state/actions";
import { focusedId, focusRequest } from "../state/focus";
import type { Host } from "../state/host";
import { currentHost } from "../state/hosts";
import { Button } from "../ui/Button";
import { dragByKeys } from "../ui/drag";
import { EmptyState } from "../ui/EmptyState";
import { openMenu } from "../ui/Menu";
import { followGestures } from "./gestures";
import { Minimap } from "./Minimap";
import { TileView } from "./TileView";
import "./canvas.css";

const SUMMARY_ZOOM = 0.4;
const DOT_SPACING = 24;

const maximisedTile = computed(() => (isMaximised.value ? (tileOf(focusedId.value) ?? tiles.value[0]) : undefined));

/** A focus request can come before its terminal is listed, so this watches the list too. */
function revealOnFocusRequest(): () => void {
  let handledRequest = focusRequest.peek();
  return effect(() => {
    const host = currentHost.value;
    const terminal = host.terminals.value.get(focusRequest.value?.id ?? "");
    if (!terminal || focusRequest.value === handledRequest) return;
    handledRequest = focusRequest.value;
    untracked(() => {
      for (const each of [terminal, host.rootOf(terminal)]) setDetached(host, each, false);
      const tile = tileOf(terminal.id);
      if (tile) reveal(tile.rect);
    });
  });
}

function openCanvasMenu(event: MouseEvent): void {
  const { x, y, zoom } = camera.peek();
  const canvasLayout = { x: Math.round(x + event.offsetX / zoom), y: Math.round(y + event.offsetY / zoom), ...TILE };
  openMenu(event, "Canvas", [
    ...createMenu(canvasLayout),
    "separator",
    { label: "Arrange by repository", icon: LayoutGrid, run: arrangeAndShowAll },
    { label: "Show all", icon: Scan, run: showAll },
  ]);
}

function EmptyCanvas({ host }: { host: Host }): JSX.Element {
  const create = <Button tone="primary" icon={Plus} onClick={() => createTerminal(host)}>New terminal</Button>;
  if (tiles.value.length) {
    return <EmptyState icon={Scan} title="No terminal is in view" actions={<Button onClick={showAll}>Show all</Button>} />;
  }
  return host.list.value.length ? (
    <EmptyState icon={SquareTerminal} title="Every terminal is detached" actions={create}>
      They are still running. Choose one in the dock to bring it back.
    </EmptyState>
  ) : (
    <EmptyState icon={SquareTerminal} title={`No terminals on ${host.label}`} actions={create}>
      Start one here, or with <code>kolu run</code> in a shell. It outlives this page.
    </EmptyState>
  );
}

export function Canvas({ host }: { host: Host }): JSX.Element {
  const element = useRef<HTMLDivElement>(null);
  useLayoutEffect(() => {
    const canvas = element.current!;
    const lifetime = new AbortController();
    const measure = (): void => {
      const hasShrunk = canvas.clientHeight < viewSize.peek().h || canvas.clientWidth < viewSize.peek().w;
      const focusedTile = canvas.querySelector(".tile-focused") && tileOf(focusedId.peek());
      viewSize.value = { w: canvas.clientWidth, h: canvas.clientHeight };
      if (hasShrunk && focusedTile && !isMaximised.peek()) reveal(focusedTile.rect); // a soft keyboard or the panel may have covered it
    };
    const observer = new ResizeObserver(measure);
    measure();
    observer.observe(canvas);
    followGestures(canvas, lifetime.signal);
    const undo = [saveNewPositions(), revealOnFocusRequest(), () => observer.disconnect(), () => lifetime.abort()];
    return () => undo.forEach((each) => each());
  }, []);

  const { x, y, zoom } = camera.value;
  const [left, top] = [Math.round(-x * zoom), Math.round(-y * zoom)];
  const isZoomedOut = !maximisedTile.value && zoom < SUMMARY_ZOOM;
  const shown = !viewSize.value.w ? [] : maximisedTile.value ? [maximisedTile.value] : tiles.value.filter(({ rect }) => overlap(rect, visibleRect.value));
  return (
    <div
      ref={element}
      class="canvas"
      style={{ backgroundPosition: `${left}px ${top}px`, backgroundSize: `${DOT_SPACING * Math.max(zoom, 0.75)}px `.repeat(2) }}
      role="region"
      aria-label={`Canvas of ${host.label}. Arrow keys pan it`}
      tabIndex={0}
      onKeyDown={(event) => dragByKeys(event, 120, pan)}
      onContextMenu={(event) => event.target === element.current && openCanvasMenu(event)}
    >
      <div class={maximisedTile.value ? "world-maximised" : "world"} style={maximisedTile.value ? undefined : { transform: `translate(${left}px, ${top}px) scale(${zoom})` }}>
        {shown.map((tile) => <TileView key={tile.root.id} host={host} tile={tile} fillsCanvas={tile === maximisedTile.value} isZoomedOut={isZoomedOut} />)}
      </div>
      {host.loaded.value && viewSize.value.w > 0 && !shown.length && <EmptyCanvas host={host} />}
      {!maximisedTile.value && tiles.value.length > 0 && <Minimap />}
    </div>
  );
}
