/** A preview of HTML or SVG, in a frame with no origin and no network. frame-script.ts runs in it. */
import type { JSX } from "preact";
import { useEffect, useMemo, useRef, useState } from "preact/hooks";
import { resolve } from "../../lib/paths";
import { pluralise } from "../../lib/text";
import { showFile } from "../../state/panel";
import { theme } from "../../state/preferences";
import { Button } from "../../ui/Button";
import { useLoaded } from "../../ui/loading";
import { dataUrl, type FileProps } from "../data/checkout";
import { previewOf } from "../data/media-types";
import { EmbeddedFiles } from "./embedded-files";
import type { FromFrame, ToFrame } from "./frame-script";

export function FramePreview({ checkout, place: { path }, content }: FileProps): JSX.Element {
  const [lifetime] = useState(() => new AbortController());
  const [embedded] = useState(() => new EmbeddedFiles(checkout, lifetime.signal));
  const [scripts, setScripts] = useState(false);
  const [found, setFound] = useState({ missing: 0, hasScripts: false });
  const kept = useRef({ scrollY: 0, revision: 0, loadedFrames: new WeakSet<Element>() }).current;
  useEffect(() => () => lifetime.abort(), []);
  const revision = useLoaded(async () => (kept.revision += Number(await embedded.refresh())), [checkout.version.value]).value ?? 0;
  const key = useMemo(() => Math.random(), [content, scripts, revision]);

  function onFrameMessage(port: MessagePort, message: FromFrame): void {
    const file = "path" in message ? resolve("/", String(message.path)).slice(1) : "";
    if (message.kind === "need") void embedded.addressOf(file).then((address) => port.postMessage({ path: message.path, address }));
    if (message.kind === "shown") setFound({ missing: Number(message.missing), hasScripts: Boolean(message.hasScripts) });
    if (message.kind === "scrolled") kept.scrollY = Number(message.scrollY);
    if (message.kind === "open") showFile(checkout.host, checkout.root, { path: file });
  }

  // Only on the frame's first load. A later load is a navigation by the document, which must not get a channel.
  async function sendDocument(frame: HTMLIFrameElement): Promise<void> {
    if (kept.loadedFrames.has(frame)) return;
    kept.loadedFrames.add(frame);
    const message: ToFrame =
      previewOf(path) === "svg"
        ? { kind: "svg", address: await dataUrl(content, "image/svg+xml"), dark: theme.peek() === "dark" }
        : { kind: "html", path, html: content.text ?? "", scripts, scrollY: kept.scrollY };
    const { port1, port2 } = new MessageChannel();
    port1.onmessage = ({ data }: MessageEvent<FromFrame | null>) => data && typeof data === "object" && onFrameMessage(port1, data);
    frame.contentWindow?.postMessage(message, "*", [port2]);
  }

  return (
    <>
      {(found.hasScripts || found.missing > 0) && (
        <p class="code-note">
          {found.missing > 0 && `${pluralise(found.missing, "file")} could not be shown, as nothing is fetched from elsewhere. `}
          {found.hasScripts && (scripts ? "Its scripts run in a sandbox." : "Its scripts are off.")}
          {found.hasScripts && <Button onClick={() => setScripts(!scripts)}>{scripts ? "Stop them" : "Run them"}</Button>}
        </p>
      )}
      <iframe key={key} class="preview-frame" title={`Preview of ${path}`} sandbox="allow-scripts" src="/preview.html" onLoad={(event) => sendDocument(event.currentTarget)} />
    </>
  );
}
