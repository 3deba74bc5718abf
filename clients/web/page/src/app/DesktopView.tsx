/** The page on a desktop or a tablet: the hosts above; then the dock, the canvas and the side panel. */
import { ChevronDown, PanelLeft, PanelRight, Plus, Search, Settings } from "lucide-preact";
import type { JSX } from "preact";
import { Canvas } from "../canvas/Canvas";
import { isDockOpen, isPaletteOpen, settingCommands } from "../commands/commands";
import { createMenu } from "../commands/menus";
import { shortcutLabel } from "../commands/shortcuts";
import { Dock } from "../dock/Dock";
import { hostColourStyle, HostTabs } from "../hosts/HostTabs";
import { HostPlaceholder, Outage } from "../hosts/Outage";
import { RestoreCard } from "../hosts/RestoreCard";
import { clamp } from "../layout/geometry";
import { isTouch } from "../lib/device";
import { KeyBar } from "../phone/KeyBar";
import type { Host } from "../state/host";
import { isPanelOpen } from "../state/panel";
import { preference } from "../state/preferences";
import { Button, IconButton } from "../ui/Button";
import { drag, dragByKeys } from "../ui/drag";
import { ErrorBoundary } from "../ui/ErrorBoundary";
import { openMenu } from "../ui/Menu";
import { Panel } from "./Panel";

const panelWidth = preference("panelWidth", 520);

function TopBar(): JSX.Element {
  return (
    <header class="top-bar">
      <IconButton icon={PanelLeft} label="Dock" aria-pressed={isDockOpen.value} onClick={() => (isDockOpen.value = !isDockOpen.value)} />
      <h1 class="brand"><img src="/icon.svg" alt="" width={22} height={22} />kolu</h1>
      <HostTabs />
      <div class="top-bar-tools">
        <Button class="top-bar-search" icon={Search} onClick={() => (isPaletteOpen.value = true)}>
          Search{!isTouch.value && <kbd>{shortcutLabel("palette")}</kbd>}
        </Button>
        <Button tone="primary" icon={Plus} aria-haspopup="menu" onClick={(event) => openMenu(event, "New", createMenu())}>
          New<ChevronDown aria-hidden="true" />
        </Button>
        <IconButton icon={PanelRight} label="Code and brain" aria-pressed={isPanelOpen.value} onClick={() => (isPanelOpen.value = !isPanelOpen.value)} />
        <IconButton icon={Settings} label="Settings" aria-haspopup="menu" onClick={(event) => openMenu(event, "Settings", settingCommands())} />
      </div>
    </header>
  );
}

function SidePanel({ host }: { host: Host }): JSX.Element {
  const width = clamp(panelWidth.value, 320, innerWidth * 0.8);
  const resize = (dx: number): void => void (panelWidth.value = width - dx);
  return (
    <aside class="side-panel" style={{ width: `${width}px` }} aria-label="Code and brain">
      <div
        class="side-panel-edge"
        role="separator"
        tabIndex={0}
        aria-label="Width of the panel"
        aria-orientation="vertical"
        aria-valuenow={Math.round((100 * width) / innerWidth)}
        onPointerDown={(event) => drag(event, resize)}
        onKeyDown={(event) => dragByKeys(event, 40, resize)}
      />
      <ErrorBoundary><Panel host={host} /></ErrorBoundary>
    </aside>
  );
}

export function DesktopView({ host }: { host: Host }): JSX.Element {
  return (
    <>
      <TopBar />
      <div key={host.alias} class="columns">
        {isDockOpen.value && <ErrorBoundary><Dock host={host} /></ErrorBoundary>}
        <main class={`main ${host.alias ? "main-remote" : ""}`} style={hostColourStyle(host)}>
          <ErrorBoundary>{host.loaded.value ? <Canvas host={host} /> : <HostPlaceholder host={host} />}</ErrorBoundary>
          {host.alias && <div class="main-label">on <strong>{host.label}</strong></div>}
          <div class="banners"><Outage host={host} /><RestoreCard host={host} /></div>
        </main>
        {isPanelOpen.value && <SidePanel host={host} />}
      </div>
      <KeyBar />
    </>
  );
}
