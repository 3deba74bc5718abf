/** A tab for each host, with the state of its connection and the counts of its blocked and finished agents. */
import { CircleCheck, Laptop, Loader, MessageCircleWarning, Plus, RefreshCw, Server, Trash2, WifiOff, X } from "lucide-preact";
import type { JSX } from "preact";
import type { Host } from "../state/host";
import { addHost, currentHost, hosts, removeHost, selectHost } from "../state/hosts";
import { IconButton } from "../ui/Button";
import { openForm } from "../ui/FormDialog";
import { openMenu } from "../ui/Menu";
import "./hosts.css";

export function askForHost(): Promise<boolean> {
  return openForm({
    title: "Add a host",
    body: "Any machine that ssh reaches from here without a prompt. Nothing needs to be installed there.",
    action: "Add",
    fields: [{ name: "alias", label: "Host", placeholder: "An ssh alias, or user@host", required: true }],
    submit: ({ alias = "" }) => addHost(alias),
  });
}

function askToRemove(host: Host): Promise<boolean> {
  return openForm({
    title: `Remove ${host.label} from the list?`,
    body: "Whatever runs there runs on.",
    action: "Remove",
    submit: () => removeHost(host),
  });
}

/** The style that gives a host its own colour, for its tab and the edge of its canvas. */
export function hostColourStyle({ alias }: Host): Record<string, string> {
  const hue = [...alias].reduce((sum, letter) => (sum * 31 + letter.charCodeAt(0)) % 360, 7);
  return { "--host": alias ? `hsl(${hue} 60% 55%)` : "var(--border-strong)" };
}

function HostTab({ host }: { host: Host }): JSX.Element {
  const health = host.padi.health.value;
  const isShown = host === currentHost.value;
  const [blocked, finished] = [host.awaiting.value.length, host.finished.value.length];
  const Glyph = { up: host.alias ? Server : Laptop, connecting: Loader, down: WifiOff }[health.state];
  const words =
    health.state === "up" ? `${Math.ceil(health.latencyMs)} ms` : health.state === "down" ? "offline" : "connecting";
  const menu = (event: MouseEvent): void =>
    openMenu(event, host.label, [
      { label: "Reconnect now", icon: RefreshCw, run: () => (health.state === "up" ? host.padi.probe() : host.padi.retryNow()) },
      host.alias !== "" && { label: "Remove…", icon: Trash2, run: () => askToRemove(host) },
    ]);

  return (
    <li class={`host host-${health.state} ${isShown ? "host-shown" : ""}`} style={hostColourStyle(host)}>
      <button
        type="button"
        aria-current={isShown}
        title={health.state === "down" ? health.reason : undefined}
        onClick={() => selectHost(host)}
        onContextMenu={menu}
      >
        <Glyph class={health.state === "connecting" ? "spin" : ""} aria-hidden="true" />
        <span class="ellipsis">{host.label}</span>
        {(host.alias || health.state !== "up") && <span class="age">{words}</span>}
        {blocked > 0 && (
          <span class="chip status-awaiting" role="img" aria-label={`${blocked} for you`}>
            <MessageCircleWarning aria-hidden="true" />{blocked}
          </span>
        )}
        {finished > 0 && (
          <span class="chip status-waiting" role="img" aria-label={`${finished} finished`}>
            <CircleCheck aria-hidden="true" />{finished}
          </span>
        )}
      </button>
      {isShown && host.alias && <IconButton icon={X} label={`Remove ${host.label}`} onClick={() => askToRemove(host)} />}
    </li>
  );
}

export function HostTabs(): JSX.Element {
  return (
    <nav class="host-row" aria-label="Hosts">
      <ul>{hosts.value.map((host) => <HostTab key={host.alias} host={host} />)}</ul>
      <IconButton icon={Plus} label="Add a host" onClick={askForHost} />
    </nav>
  );
}
