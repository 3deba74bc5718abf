/** The page on a phone: the dashboard, or one terminal, or its code. */
import { effect, signal } from "@preact/signals";
import { ChevronLeft, Ellipsis } from "lucide-preact";
import type { JSX } from "preact";
import { useEffect } from "preact/hooks";
import { terminalMenu } from "../commands/menus";
import { hostColourStyle } from "../hosts/HostTabs";
import { Outage } from "../hosts/Outage";
import { Dashboard } from "../phone/Dashboard";
import { KeyBar } from "../phone/KeyBar";
import { focusedTerminal, focusRequest } from "../state/focus";
import type { Host } from "../state/host";
import { isPanelOpen } from "../state/panel";
import { titleOf } from "../state/terminal";
import { AgentBadge } from "../terminal/badges";
import { TerminalPane } from "../terminal/TerminalPane";
import { IconButton } from "../ui/Button";
import { ErrorBoundary } from "../ui/ErrorBoundary";
import { openMenu } from "../ui/Menu";
import { Panel } from "./Panel";

/** Opening a terminal adds an entry to the browser's history, so the system's Back leaves the terminal and a reload
 * does not. */
const isTerminalOpen = signal(history.state === "terminal");

function followHistory(): () => void {
  let handledRequest = focusRequest.peek();
  const onPop = (): void => {
    isTerminalOpen.value = history.state === "terminal";
    isPanelOpen.value = false;
  };
  const stop = effect(() => {
    if (focusRequest.value === handledRequest) return;
    handledRequest = focusRequest.value;
    if (!isTerminalOpen.peek()) history.pushState("terminal", "");
    isTerminalOpen.value = true;
  });
  addEventListener("popstate", onPop);
  return () => {
    stop();
    removeEventListener("popstate", onPop);
  };
}

export function PhoneView({ host }: { host: Host }): JSX.Element {
  const terminal = isTerminalOpen.value ? focusedTerminal.value : undefined;
  useEffect(followHistory, []);
  if (!terminal) return <Dashboard host={host} />;
  const title = titleOf(terminal);
  return (
    <>
      <header class="top-bar phone-bar" style={hostColourStyle(host)}>
        <IconButton icon={ChevronLeft} label="Back" onClick={() => (isPanelOpen.value ? (isPanelOpen.value = false) : history.back())} />
        <div class="phone-title">
          <h1 class="ellipsis">{title}</h1>
          <div class="muted ellipsis">{[host.label, terminal.git?.branch].filter(Boolean).join(" · ")}</div>
        </div>
        <AgentBadge terminal={terminal} />
        <IconButton icon={Ellipsis} label="Terminal menu" onClick={(event) => openMenu(event, title, terminalMenu(host, terminal))} />
      </header>
      <main class="main phone-main">
        <ErrorBoundary>{isPanelOpen.value ? <Panel host={host} /> : <TerminalPane host={host} terminal={terminal} />}</ErrorBoundary>
        <div class="banners"><Outage host={host} /></div>
      </main>
      {!isPanelOpen.value && <KeyBar />}
    </>
  );
}
