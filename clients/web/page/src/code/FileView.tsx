/** A file as it is on disk: its source, or a preview. */
import { File, FileDigit } from "lucide-preact";
import type { JSX } from "preact";
import { useMemo, useRef } from "preact/hooks";
import { EmptyState } from "../ui/EmptyState";
import { Pending, useLoaded } from "../ui/loading";
import type { Checkout } from "./data/checkout";
import type { Line } from "./data/hunks";
import { isPicture, type Preview } from "./data/kinds";
import { type Content, MIB, readFacts, readFile } from "./data/reader";
import { decode, linesOf, sizeText } from "./data/text";
import { Lines } from "./Lines";
import { Framed } from "./preview/Framed";
import { Markdown } from "./preview/Markdown";
import { Pdf } from "./preview/Pdf";
import { Picture } from "./preview/Picture";
import type { Place } from "./state";

const TEXT_MAX = 4 * MIB;
const PREVIEW_MAX = 64 * MIB;

export interface Shown {
  checkout: Checkout;
  place: Place;
  content: Content;
}

function Source({ place, content: { bytes, size } }: Shown): JSX.Element {
  const text = useMemo(() => decode(bytes, bytes.length < size), [bytes]);
  const rows = useMemo(() => linesOf(text?.content ?? "").map((line, i): Line => ({ kind: "same", text: line, after: i + 1 })), [text]);
  if (!text) return <EmptyState icon={FileDigit} title="A binary file">{sizeText(size)}</EmptyState>;
  if (!size) return <EmptyState icon={File} title="An empty file" />;
  return (
    <>
      {bytes.length < size && <p class="code-note">The first {sizeText(bytes.length)} of {sizeText(size)}.</p>}
      {text.encoding !== "UTF-8" && <p class="code-note">Read as {text.encoding}.</p>}
      <Lines rows={rows} place={place} />
    </>
  );
}

const PREVIEWS = { markdown: Markdown, html: Framed, svg: Framed, image: Picture, pdf: Pdf };

export function FileView({ checkout, place, preview }: { checkout: Checkout; place: Place; preview?: Preview }): JSX.Element {
  const last = useRef<Content | undefined>(undefined);
  const most = isPicture(preview) ? PREVIEW_MAX : TEXT_MAX;
  const loaded = useLoaded(async (signal) => {
    if (last.current && last.current.stamp === (await readFacts(checkout, place.path)).stamp) return last.current;
    return (last.current = await readFile(checkout, place.path, (size) => (preview && size > most ? 0 : most), signal));
  }, [checkout.version.value]);

  const content = loaded.value;
  if (!content) return <Pending {...loaded} />;
  if (preview && content.size > most) {
    return <EmptyState icon={FileDigit} title="Too large to preview">It has {sizeText(content.size)}; the limit is {sizeText(most)}.</EmptyState>;
  }
  const View = preview ? PREVIEWS[preview] : Source;
  return <View checkout={checkout} place={place} content={content} />;
}
