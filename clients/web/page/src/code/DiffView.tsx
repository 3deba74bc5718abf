/** The changes to one file. The file itself is read too, so that the unchanged lines between hunks can be unfolded. */
import { FileCheck, FileDigit } from "lucide-preact";
import type { JSX } from "preact";
import { useRef } from "preact/hooks";
import { linesOf } from "../lib/text";
import type { FileLocation } from "../state/panel";
import { EmptyState } from "../ui/EmptyState";
import { Pending, useLoaded } from "../ui/loading";
import { type ChangedFile, type Checkout, decodeText, type DiffMode, MIB } from "./data/checkout";
import { diffRows, type Row } from "./data/diff-rows";
import { SourceLines } from "./SourceLines";

const UNFILTERED = "kolu does not run this repository's filter for the file. Run git diff to see what has really changed.";

export interface ChangeProps<Mode = DiffMode> {
  checkout: Checkout;
  mode: Mode;
  place: FileLocation;
  change?: ChangedFile;
}

export function DiffView({ checkout, mode, place, change }: ChangeProps): JSX.Element {
  const last = useRef<{ key: string; rows: Row[]; binary: boolean; truncated?: boolean; unfiltered?: boolean } | undefined>(undefined);
  const loaded = useLoaded(async (signal) => {
    const [diff, file] = await Promise.all([
      checkout.host.call("git_getDiff", { repoPath: checkout.root, filePath: place.path, mode, oldPath: change?.oldPath }),
      checkout.readFile(place.path, (size) => (size > MIB ? 0 : size), signal).catch(() => undefined),
    ]);
    const key = `${file?.stamp} ${diff.hunks.join()}`;
    if (last.current?.key === key) return last.current;
    const text = file?.bytes.length && !diff.truncated ? await decodeText(file) : undefined;
    return (last.current = { ...diff, key, rows: diffRows(diff.hunks, text === undefined ? undefined : linesOf(text)) });
  }, [checkout.version.value, change?.oldPath]);

  if (!loaded.value) return <Pending {...loaded} />;
  const { rows, binary, truncated, unfiltered } = loaded.value;
  if (binary && unfiltered) return <EmptyState icon={FileDigit} title="This file cannot be compared">{UNFILTERED}</EmptyState>;
  if (binary) return <EmptyState icon={FileDigit} title="A binary file has changed" />;
  if (!rows.length && !truncated) return <EmptyState icon={FileCheck} title={change?.status === "?" || change?.status === "A" ? "A new, empty file" : "No line of it has changed"} />;
  return (
    <>
      {unfiltered && <p class="code-note">{UNFILTERED}</p>}
      {truncated && <p class="code-note">Only the start of this diff is shown.</p>}
      <SourceLines rows={rows} place={place} isDiff />
    </>
  );
}
