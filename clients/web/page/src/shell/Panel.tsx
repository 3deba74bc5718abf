/** Beside the canvas, or on a phone in place of the terminal: the code, or the brain, of the terminal in use. */
import { Brain, FileCode } from "lucide-preact";
import type { JSX } from "preact";
import { BrainTab } from "../brain/BrainTab";
import { LazyCodeTab } from "../code/LazyCodeTab";
import { focusedTerminal } from "../state/focus";
import type { Host } from "../state/host";
import { panelTab } from "../state/panel";
import { Button } from "../ui/Button";
import { EmptyState } from "../ui/EmptyState";

const TABS = [["code", "Code", FileCode], ["brain", "Brain", Brain]] as const;

export function Panel({ host }: { host: Host }): JSX.Element {
  const terminal = focusedTerminal.value;
  const brain = terminal ? <BrainTab key={terminal.id} host={host} terminal={terminal} /> : <EmptyState icon={Brain} title="Choose a terminal" />;
  return (
    <>
      <div class="segments panel-tabs">
        {TABS.map(([tab, label, icon]) => (
          <Button key={tab} tone="quiet" icon={icon} aria-pressed={panelTab.value === tab} onClick={() => (panelTab.value = tab)}>{label}</Button>
        ))}
      </div>
      {panelTab.value === "brain" ? brain : <LazyCodeTab host={host} />}
    </>
  );
}
