/** The page on a phone: the dashboard, or one terminal, or its code. */
import { effect, signal } from "@preact/signals";
import { ChevronLeft, Ellipsis } from "lucide-preact";
import type { JSX } from "preact";
import { useEffect } from "preact/hooks";
import { hueOf } from "../hosts/HostRow";
import { Outage } from "../hosts/Outage";
import { terminalMenu } from "../lifecycle/menu";
import { Contained } from "../shell/Contained";
import { Panel } from "../shell/Panel";
import { focusedTerminal, summons } from "../state/focus";
import type { Host } from "../state/host";
import { isPanelOpen } from "../state/panel";
import { titleOf } from "../state/terminal";
import { TerminalPane } from "../terminal/TerminalPane";
import { AgentBadge } from "../ui/badges";
import { IconButton } from "../ui/Button";
import { openMenu } from "../ui/Menu";
import { Dashboard } from "./Dashboard";
import { KeyBar } from "./KeyBar";

/** A terminal is an entry in the browser's history, so that the system's Back leaves it and a reload does not. */
const isInside = signal(history.state === "terminal");

function followHistory(): () => void {
  let answered = summons.peek();
  const onPop = (): void => {
    isInside.value = history.state === "terminal";
    isPanelOpen.value = false;
  };
  const stop = effect(() => {
    if (summons.value === answered) return;
    answered = summons.value;
    if (!isInside.peek()) history.pushState("terminal", "");
    isInside.value = true;
  });
  addEventListener("popstate", onPop);
  return () => {
    stop();
    removeEventListener("popstate", onPop);
  };
}

export function Phone({ host }: { host: Host }): JSX.Element {
  const terminal = isInside.value ? focusedTerminal.value : undefined;
  useEffect(followHistory, []);
  if (!terminal) return <Dashboard host={host} />;
  const title = titleOf(terminal);
  return (
    <>
      <header class="top-bar phone-bar" style={hueOf(host)}>
        <IconButton icon={ChevronLeft} label="Back" onClick={() => (isPanelOpen.value ? (isPanelOpen.value = false) : history.back())} />
        <div class="phone-title">
          <h1 class="ellipsis">{title}</h1>
          <div class="muted ellipsis">{[host.label, terminal.git?.branch].filter(Boolean).join(" · ")}</div>
        </div>
        <AgentBadge terminal={terminal} />
        <IconButton icon={Ellipsis} label="Terminal menu" onClick={(event) => openMenu(event, title, terminalMenu(host, terminal))} />
      </header>
      <main class="main phone-main">
        <Contained>{isPanelOpen.value ? <Panel host={host} /> : <TerminalPane host={host} terminal={terminal} />}</Contained>
        <div class="banners"><Outage host={host} /></div>
      </main>
      {!isPanelOpen.value && <KeyBar />}
    </>
  );
}
