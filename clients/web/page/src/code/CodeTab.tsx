/** A checkout's files and changes, as they are now. */
import { CircleCheck, FileCode, FolderOpen } from "lucide-preact";
import type { JSX } from "preact";
import { useEffect, useMemo, useState } from "preact/hooks";
import type { Host } from "../state/host";
import { BranchChip } from "../ui/badges";
import { Button } from "../ui/Button";
import { EmptyState } from "../ui/EmptyState";
import { Pending, useLoaded } from "../ui/loading";
import type { Git } from "kolu:verbs";
import "./code.css";
import { type ChangedFile, Checkout } from "./data/checkout";
import { isPicture, previewOf } from "./data/kinds";
import { visible } from "./data/text";
import { DiffView } from "./DiffView";
import { FileTree } from "./FileTree";
import { FileView } from "./FileView";
import { type Place, type Browsing, browsingOf, setBrowsing } from "./state";

const MODES = [
  ["files", "Files", "Every file"],
  ["local", "Changes", "What differs from the last commit"],
  ["branch", "Branch", "What differs from where the branch began"],
] as const;

interface OpenProps {
  checkout: Checkout;
  mode: Browsing["mode"];
  place: Place;
  change?: ChangedFile;
}

function OpenFile({ checkout, mode, place, change }: OpenProps): JSX.Element {
  const preview = previewOf(place.path);
  const isBinary = isPicture(preview);
  const ways = [...(change && !isBinary ? ["Diff"] : []), ...(isBinary ? [] : ["Source"]), ...(preview ? ["Preview"] : [])];
  const isDiff = change && !isBinary && (mode !== "files" || change.status === "D");
  const [chosen, choose] = useState("");
  useEffect(() => choose(""), [place]);
  const way = ways.includes(chosen) ? chosen : isDiff ? "Diff" : preview && (isBinary || !place.line) ? "Preview" : "Source";
  return (
    <>
      <div class="code-bar">
        <h3 class="ellipsis" title={place.path}><bdi>{change?.oldPath && `${visible(change.oldPath)} → `}{visible(place.path)}</bdi></h3>
        {ways.length > 1 && (
          <div class="segments">
            {ways.map((each) => <Button key={each} tone="quiet" aria-pressed={each === way} onClick={() => choose(each)}>{each}</Button>)}
          </div>
        )}
      </div>
      {way === "Diff"
        ? <DiffView checkout={checkout} mode={mode === "files" ? "local" : mode} place={place} change={change} />
        : <FileView key={way} checkout={checkout} place={place} preview={way === "Preview" ? preview : undefined} />}
    </>
  );
}

function Browser({ checkout, browsing: { mode, place } }: { checkout: Checkout; browsing: Browsing }): JSX.Element {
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
      <Browser key={browsing.mode} checkout={checkout} browsing={browsing} />
    </div>
  );
}
