/** What is shown while a host is unreachable. */
import { Loader, WifiOff } from "lucide-preact";
import type { JSX } from "preact";
import type { Host } from "../state/host";
import { Button } from "../ui/Button";
import { EmptyState } from "../ui/EmptyState";

function retryButton(host: Host, reason: string): JSX.Element {
  return <Button onClick={() => host.padi.retryNow()}>{reason.endsWith("is not running") ? "Start it" : "Try now"}</Button>;
}

const describeReason = (reason: string): string => (reason ? `${reason}.` : "kolu web is not answering, or this device is offline.");

/** Shown in place of a host's terminals until they have been listed. */
export function HostPlaceholder({ host }: { host: Host }): JSX.Element {
  const health = host.padi.health.value;
  if (health.state !== "down") {
    return (
      <EmptyState icon={Loader} busy title={`Connecting to ${host.label}`}>
        {host.alias && "The first time, kolu is copied there."}
      </EmptyState>
    );
  }
  return (
    <EmptyState icon={WifiOff} title={`${host.label} is out of reach`} actions={retryButton(host, health.reason)}>
      {describeReason(health.reason)}
    </EmptyState>
  );
}

/** A banner that overlays the terminals, so that none of them is resized. */
export function Outage({ host }: { host: Host }): JSX.Element | null {
  const health = host.padi.health.value;
  if (health.state !== "down" || !host.loaded.value) return null;
  return (
    <div class="banner pane-notice-late" role="alert">
      <WifiOff aria-hidden="true" />
      <div class="banner-text">
        <strong>Reconnecting to {host.label}</strong>
        <div class="muted">{describeReason(health.reason)} This is how it last looked.</div>
      </div>
      {retryButton(host, health.reason)}
    </div>
  );
}
