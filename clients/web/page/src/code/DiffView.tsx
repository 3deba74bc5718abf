import { FileCheck, FileDigit } from "lucide-preact";
import type { JSX } from "preact";
import { useRef } from "preact/hooks";
import { EmptyState } from "../ui/EmptyState";
import { Pending, useLoaded } from "../ui/loading";
import type { ChangedFile, Checkout, DiffMode } from "./data/checkout";
import { diffRows, type Row } from "./data/hunks";
import { MIB, readFile } from "./data/reader";
import { decode, linesOf } from "./data/text";
import { Lines } from "./Lines";
import type { Place } from "./state";

const UNFILTERED = "kolu does not run this repository's filter for the file. Run git diff to see what has really changed.";

interface Props {
  checkout: Checkout;
  mode: DiffMode;
  place: Place;
  change?: ChangedFile;
}

export function DiffView({ checkout, mode, place, change }: Props): JSX.Element {
  const last = useRef<{ key: string; rows: Row[]; binary: boolean; truncated?: boolean; unfiltered?: boolean } | undefined>(undefined);
  const loaded = useLoaded(async (signal) => {
    const [diff, file] = await Promise.all([
      checkout.host.call("git_getDiff", { repoPath: checkout.root, filePath: place.path, mode, oldPath: change?.oldPath }),
      readFile(checkout, place.path, (size) => (size > MIB ? 0 : size), signal).catch(() => undefined),
    ]);
    const key = `${file?.stamp} ${diff.hunks.join()}`;
    if (last.current?.key === key) return last.current;
    const text = file?.bytes.length && !diff.truncated ? decode(file.bytes, false) : undefined;
    return (last.current = { ...diff, key, rows: diffRows(diff.hunks, text && linesOf(text.content)) });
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
      <Lines rows={rows} place={place} isDiff />
    </>
  );
}
