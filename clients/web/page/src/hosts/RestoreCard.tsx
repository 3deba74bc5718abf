/** Shown while a reboot or a kill has left terminals parked. */
import { History } from "lucide-preact";
import type { JSX } from "preact";
import { useState } from "preact/hooks";
import { pluralise } from "../lib/text";
import { restoreTerminals } from "../state/actions";
import type { Host } from "../state/host";
import { titleOf } from "../state/terminal";
import { Button } from "../ui/Button";

export function RestoreCard({ host }: { host: Host }): JSX.Element | null {
  const parked = host.list.value.filter(({ state }) => state === "parked");
  const latest = Math.max(0, ...parked.map(({ parkedAt = 1 }) => parkedAt));
  const [declined, decline] = useState(0);
  const [isBusy, setBusy] = useState(false);
  if (latest <= declined) return null;
  const agents = parked.filter(({ restoreTarget }) => restoreTarget?.agent).length;

  async function restore(): Promise<void> {
    setBusy(true);
    await restoreTerminals(host);
    setBusy(false);
  }

  return (
    <section class="banner" aria-label="Restore">
      <History aria-hidden="true" />
      <div class="banner-text">
        <strong>{pluralise(parked.length, "terminal")} on {host.label} {parked.length === 1 ? "was" : "were"} cut off, as by a reboot</strong>
        <div class="muted ellipsis">
          {agents > 0 && `${pluralise(agents, "agent")} will resume. `}{parked.map(titleOf).join(", ")}
        </div>
      </div>
      <Button onClick={() => decline(latest)}>Not now</Button>
      <Button tone="primary" disabled={isBusy} onClick={restore}>{isBusy ? "Restoring…" : "Restore"}</Button>
    </section>
  );
}
