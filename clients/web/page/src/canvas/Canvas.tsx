/** The tiles that are in view. The others have no element, no emulator and no connection. */
import { computed, effect, untracked } from "@preact/signals";
import { LayoutGrid, Plus, Scan, SquareTerminal } from "lucide-preact";
import type { JSX } from "preact";
import { useLayoutEffect, useRef } from "preact/hooks";
import { creatingMenu } from "../lifecycle/menu";
import { createTerminal } from "../state/actions";
import { rootOf } from "../state/family";
import { focusedId, summons } from "../state/focus";
import type { Host } from "../state/host";
import { currentHost } from "../state/hosts";
import { Button } from "../ui/Button";
import { nudge } from "../ui/drag";
import { EmptyState } from "../ui/EmptyState";
import { openMenu } from "../ui/Menu";
import { camera, isMaximised, pan, reveal, room, showAll, tidyUp, view } from "./camera";
import "./canvas.css";
import { overlap, TILE } from "./geometry";
import { followGestures } from "./gestures";
import { Minimap } from "./Minimap";
import { keepPlaces, setDetached, tileOf, tiles } from "./tiles";
import { TileView } from "./TileView";

const FAR_ZOOM = 0.4;
const DOTS_APART = 24;

const whole = computed(() => (isMaximised.value ? (tileOf(focusedId.value) ?? tiles.value[0]) : undefined));

/** A terminal may be summoned before it is listed. */
function revealSummoned(): () => void {
  let answered = summons.peek();
  return effect(() => {
    const host = currentHost.value;
    const terminal = host.terminals.value.get(summons.value?.id ?? "");
    if (!terminal || summons.value === answered) return;
    answered = summons.value;
    untracked(() => {
      for (const each of [terminal, rootOf(host, terminal)]) setDetached(host, each, false);
      const tile = tileOf(terminal.id);
      if (tile) reveal(tile.rect);
    });
  });
}

function openCanvasMenu(event: MouseEvent): void {
  const { x, y, zoom } = camera.peek();
  const canvasLayout = { x: Math.round(x + event.offsetX / zoom), y: Math.round(y + event.offsetY / zoom), ...TILE };
  openMenu(event, "Canvas", [
    ...creatingMenu(canvasLayout),
    "separator",
    { label: "Arrange by repository", icon: LayoutGrid, run: tidyUp },
    { label: "Show all", icon: Scan, run: showAll },
  ]);
}

function Bare({ host }: { host: Host }): JSX.Element {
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
      const hasShrunk = canvas.clientHeight < room.peek().h || canvas.clientWidth < room.peek().w;
      const inUse = canvas.querySelector(".tile-focused") && tileOf(focusedId.peek());
      room.value = { w: canvas.clientWidth, h: canvas.clientHeight };
      if (hasShrunk && inUse && !isMaximised.peek()) reveal(inUse.rect); // from under a soft keyboard or the panel
    };
    const observer = new ResizeObserver(measure);
    measure();
    observer.observe(canvas);
    followGestures(canvas, lifetime.signal);
    const undo = [keepPlaces(), revealSummoned(), () => observer.disconnect(), () => lifetime.abort()];
    return () => undo.forEach((each) => each());
  }, []);

  const { x, y, zoom } = camera.value;
  const [left, top] = [Math.round(-x * zoom), Math.round(-y * zoom)];
  const isFar = !whole.value && zoom < FAR_ZOOM;
  const shown = !room.value.w ? [] : whole.value ? [whole.value] : tiles.value.filter(({ rect }) => overlap(rect, view.value));
  return (
    <div
      ref={element}
      class="canvas"
      style={{ backgroundPosition: `${left}px ${top}px`, backgroundSize: `${DOTS_APART * Math.max(zoom, 0.75)}px `.repeat(2) }}
      role="region"
      aria-label={`Canvas of ${host.label}. Arrow keys pan it`}
      tabIndex={0}
      onKeyDown={(event) => nudge(event, 120, pan)}
      onContextMenu={(event) => event.target === element.current && openCanvasMenu(event)}
    >
      <div class={whole.value ? "world-whole" : "world"} style={whole.value ? undefined : { transform: `translate(${left}px, ${top}px) scale(${zoom})` }}>
        {shown.map((tile) => <TileView key={tile.root.id} host={host} tile={tile} isWhole={tile === whole.value} isFar={isFar} />)}
      </div>
      {host.loaded.value && room.value.w > 0 && !shown.length && <Bare host={host} />}
      {!whole.value && tiles.value.length > 0 && <Minimap />}
    </div>
  );
}
