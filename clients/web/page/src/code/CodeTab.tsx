/** The Code tab: a checkout's files and changes, kept up to date. */
import type { Git } from "kolu:verbs";
import { CircleCheck, FileCode, FolderOpen } from "lucide-preact";
import type { JSX } from "preact";
import { useEffect, useMemo, useState } from "preact/hooks";
import { escapeControls } from "../lib/text";
import type { Host } from "../state/host";
import { type Browsing, browsingOf, setBrowsing } from "../state/panel";
import { BranchChip } from "../terminal/badges";
import { Button } from "../ui/Button";
import { EmptyState } from "../ui/EmptyState";
import { Pending, useLoaded } from "../ui/loading";
import { Checkout } from "./data/checkout";
import { isPicture, previewOf } from "./data/media-types";
import { type ChangeProps, DiffView } from "./DiffView";
import { FileTree } from "./FileTree";
import { FileView } from "./FileView";
import "./code.css";

const MODES = [
  ["files", "Files", "Every file"],
  ["local", "Changes", "What differs from the last commit"],
  ["branch", "Branch", "What differs from where the branch began"],
] as const;

function OpenFile({ checkout, mode, place, change }: ChangeProps<Browsing["mode"]>): JSX.Element {
  const preview = previewOf(place.path);
  const isBinary = isPicture(preview);
  const views = [...(change && !isBinary ? ["Diff"] : []), ...(isBinary ? [] : ["Source"]), ...(preview ? ["Preview"] : [])];
  const isDiff = change && !isBinary && (mode !== "files" || change.status === "D");
  const [chosen, choose] = useState("");
  useEffect(() => choose(""), [place]);
  const view = views.includes(chosen) ? chosen : isDiff ? "Diff" : preview && (isBinary || !place.line) ? "Preview" : "Source";
  return (
    <>
      <div class="code-bar">
        <h3 class="ellipsis" title={place.path}><bdi>{change?.oldPath && `${escapeControls(change.oldPath)} → `}{escapeControls(place.path)}</bdi></h3>
        {views.length > 1 && (
          <div class="segments">
            {views.map((each) => <Button key={each} tone="quiet" aria-pressed={each === view} onClick={() => choose(each)}>{each}</Button>)}
          </div>
        )}
      </div>
      {view === "Diff"
        ? <DiffView checkout={checkout} mode={mode === "files" ? "local" : mode} place={place} change={change} />
        : <FileView key={view} checkout={checkout} place={place} preview={view === "Preview" ? preview : undefined} />}
    </>
  );
}

function FileBrowser({ checkout, browsing: { mode, place } }: { checkout: Checkout; browsing: Browsing }): JSX.Element {
  const { host, root: repoPath } = checkout;
  const [filter, setFilter] = useState("");
  const status = useLoaded(() => host.call("git_getStatus", { repoPath, mode: mode === "files" ? "local" : mode }), [checkout.version.value]);
  const changes = useMemo(() => new Map(status.value?.files.map((file) => [file.path, file])), [status.value]);
  const untracked = status.value?.files.filter((file) => file.status === "?").map(({ path }) => path).join("\0");
  const listed = useLoaded(
    async () => (mode === "files" ? host.call("fs_listAll", { repoPath }) : { paths: [], truncated: false }),
    [checkout.indexVersion.value, untracked],
  );
  const paths = useMemo(() => [...new Set([...(listed.value?.paths ?? []), ...changes.keys()])], [listed.value, changes]);
  const first = useMemo(() => ({ path: paths[0] ?? "" }), [paths[0]]);

  const needed = mode === "files" ? listed : status;
  if (!needed.value) return <Pending {...needed} />;
  if (!paths.length) {
    const base = status.value?.base;
    if (mode === "files") return <EmptyState icon={FolderOpen} title="No files yet" />;
    return (
      <EmptyState icon={CircleCheck} title="No changes">
        {mode === "local" ? "All is as in the last commit." : base ? `All is as where this branch left ${base.ref}.` : "There is no default branch to compare with."}
      </EmptyState>
    );
  }
  const shown = mode === "files" || changes.has(place?.path ?? "") ? place : first;
  const choose = (path: string): void => setBrowsing(host, repoPath, { mode, place: { path } });
  return (
    <div class="code-browser">
      <div class="code-files">
        <input class="input" type="search" aria-label="Filter the files" placeholder="Filter" value={filter} spellcheck={false} onInput={(event) => setFilter(event.currentTarget.value)} />
        {needed.value.truncated && <p class="code-note">There are more files than can be listed.</p>}
        <FileTree paths={paths} changes={changes} filter={filter} startsOpen={mode !== "files"} chosen={shown?.path} choose={choose} />
      </div>
      <div class="code-file">
        {shown
          ? <OpenFile key={shown.path} checkout={checkout} mode={mode} place={shown} change={changes.get(shown.path)} />
          : <EmptyState icon={FileCode} title="Choose a file">Or click a <code>path:line</code> in a terminal.</EmptyState>}
      </div>
    </div>
  );
}

export function CodeTab({ host, git }: { host: Host; git: Git }): JSX.Element {
  const [checkout] = useState(() => new Checkout(host, git.worktreePath));
  const browsing = browsingOf(host, checkout.root);
  useEffect(() => {
    const lifetime = new AbortController();
    void checkout.follow(lifetime.signal);
    return () => lifetime.abort();
  }, []);
  return (
    <div class="code">
      <div class="code-bar">
        <h2 class="ellipsis" title={checkout.root}>{git.repoName}</h2>
        <BranchChip git={git} />
        <div class="segments">
          {MODES.map(([mode, label, title]) => (
            <Button key={mode} tone="quiet" title={title} aria-pressed={mode === browsing.mode} onClick={() => setBrowsing(host, checkout.root, { ...browsing, mode })}>
              {label}
            </Button>
          ))}
        </div>
      </div>
      <FileBrowser key={browsing.mode} checkout={checkout} browsing={browsing} />
    </div>
  );
}
