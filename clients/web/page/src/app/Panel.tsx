/** The Code and Brain tabs for the focused terminal: beside the canvas, or on a phone in place of the terminal. */
import { Brain, FileCode, FolderGit2 } from "lucide-preact";
import type { JSX } from "preact";
import { BrainTab } from "../brain/BrainTab";
import { focusedTerminal } from "../state/focus";
import type { Host } from "../state/host";
import { panelTab } from "../state/panel";
import { Button } from "../ui/Button";
import { EmptyState } from "../ui/EmptyState";
import { Pending, useLoaded } from "../ui/loading";

const TABS = [["code", "Code", FileCode], ["brain", "Brain", Brain]] as const;

/** The Code tab's script is large, so it is fetched when the tab is first opened. */
function LazyCodeTab({ host }: { host: Host }): JSX.Element {
  const loaded = useLoaded(() => import("../code/CodeTab"), []);
  const git = focusedTerminal.value?.git;
  if (!git) {
    return <EmptyState icon={FolderGit2} title={focusedTerminal.value ? "No repository" : "No terminal is chosen"}>Choose a terminal that is in a git checkout, and its files are shown here.</EmptyState>;
  }
  return loaded.value ? <loaded.value.CodeTab key={git.worktreePath} host={host} git={git} /> : <Pending {...loaded} />;
}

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
