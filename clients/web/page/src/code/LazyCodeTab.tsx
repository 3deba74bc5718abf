import { FolderGit2 } from "lucide-preact";
import type { JSX } from "preact";
import { focusedTerminal } from "../state/focus";
import type { Host } from "../state/host";
import { EmptyState } from "../ui/EmptyState";
import { Pending, useLoaded } from "../ui/loading";

/** The Code tab, on the checkout of the terminal in use. */
export function LazyCodeTab({ host }: { host: Host }): JSX.Element {
  const loaded = useLoaded(() => import("./CodeTab"), []);
  const git = focusedTerminal.value?.git;
  if (!git) {
    return <EmptyState icon={FolderGit2} title={focusedTerminal.value ? "No repository" : "No terminal is chosen"}>Choose a terminal that is in a git checkout, and its files are shown here.</EmptyState>;
  }
  return loaded.value ? <loaded.value.CodeTab key={git.worktreePath} host={host} git={git} /> : <Pending {...loaded} />;
}
