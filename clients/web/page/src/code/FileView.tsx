/** A file as it is on disk: its source, or a preview. */
import { File, FileDigit } from "lucide-preact";
import type { JSX } from "preact";
import { useMemo, useRef, useState } from "preact/hooks";
import { formatSize, linesOf } from "../lib/text";
import type { FileLocation } from "../state/panel";
import { Button } from "../ui/Button";
import { EmptyState } from "../ui/EmptyState";
import { Pending, useLoaded } from "../ui/loading";
import { type Checkout, decodeText, type FileProps, MIB } from "./data/checkout";
import type { Line } from "./data/diff-rows";
import { isPicture, type Preview } from "./data/media-types";
import { FramePreview } from "./preview/FramePreview";
import { Markdown } from "./preview/Markdown";
import { Pdf } from "./preview/Pdf";
import { ImagePreview } from "./preview/ImagePreview";
import { SourceLines } from "./SourceLines";

const TEXT_MAX = 4 * MIB;
const PREVIEW_MAX = 64 * MIB;

function Source({ place, content: { bytes, size, text } }: FileProps): JSX.Element {
  const rows = useMemo(() => linesOf(text ?? "").map((line, i): Line => ({ kind: "same", text: line, after: i + 1 })), [text]);
  if (text === undefined) return <EmptyState icon={FileDigit} title="A binary file">{formatSize(size)}</EmptyState>;
  if (!size) return <EmptyState icon={File} title="An empty file" />;
  return (
    <>
      {bytes.length < size && <p class="code-note">The first {formatSize(bytes.length)} of {formatSize(size)}.</p>}
      <SourceLines rows={rows} place={place} />
    </>
  );
}

const PREVIEWS = { markdown: Markdown, html: FramePreview, svg: FramePreview, image: ImagePreview, pdf: Pdf };

export function FileView({ checkout, place, preview }: { checkout: Checkout; place: FileLocation; preview?: Preview }): JSX.Element {
  const [encoding, setEncoding] = useState("utf-8");
  const last = useRef<(FileProps["content"] & { encoding: string }) | undefined>(undefined);
  const limit = isPicture(preview) ? PREVIEW_MAX : TEXT_MAX;
  const loaded = useLoaded(async (signal) => {
    if (last.current?.encoding === encoding && last.current.stamp === (await checkout.readChunk(place.path)).stamp) return last.current;
    const file = await checkout.readFile(place.path, (size) => (preview && size > limit ? 0 : limit), signal);
    const text = isPicture(preview) || preview === "svg" ? undefined : await decodeText(file, encoding);
    return (last.current = { ...file, text, encoding });
  }, [checkout.version.value, encoding]);

  const content = loaded.value;
  if (!content) return <Pending {...loaded} />;
  if (preview && content.size > limit) {
    return <EmptyState icon={FileDigit} title="Too large to preview">It has {formatSize(content.size)}; the limit is {formatSize(limit)}.</EmptyState>;
  }
  const View = preview ? PREVIEWS[preview] : Source;
  return (
    <>
      {content.encoding !== "utf-8" && <p class="code-note">Read as Latin-1.</p>}
      {content.text?.includes("\ufffd") && (
        <p class="code-note">
          Bytes that are not valid UTF-8 are shown as �.<Button onClick={() => setEncoding("latin1")}>Read as Latin-1</Button>
        </p>
      )}
      <View checkout={checkout} place={place} content={content} />
    </>
  );
}
