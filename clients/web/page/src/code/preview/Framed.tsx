/** HTML and SVG, in a frame that has no origin and no network. Its scripts run only when asked to. */
import type { JSX } from "preact";
import { useEffect, useMemo, useRef, useState } from "preact/hooks";
import { theme } from "../../state/preferences";
import { Button } from "../../ui/Button";
import { useLoaded } from "../../ui/loading";
import { Embedded } from "../data/embedded";
import { previewOf } from "../data/kinds";
import { resolve } from "../data/paths";
import { dataUrl } from "../data/reader";
import { counted, decode } from "../data/text";
import type { Shown } from "../FileView";
import { showFile } from "../state";
import type { FromFrame, Showing } from "./messages";

export function Framed({ checkout, place: { path }, content }: Shown): JSX.Element {
  const [lifetime] = useState(() => new AbortController());
  const [embedded] = useState(() => new Embedded(checkout, lifetime.signal));
  const [scripts, setScripts] = useState(false);
  const [found, setFound] = useState({ missing: 0, hasScripts: false });
  const kept = useRef({ scrollY: 0, edition: 0, greeted: new WeakSet<Element>() }).current;
  useEffect(() => () => lifetime.abort(), []);
  const edition = useLoaded(async () => (kept.edition += Number(await embedded.refresh())), [checkout.version.value]).value ?? 0;
  const key = useMemo(() => Math.random(), [content, scripts, edition]);

  function hear(port: MessagePort, said: FromFrame): void {
    const file = "path" in said ? resolve("/", String(said.path)).slice(1) : "";
    if (said.kind === "need") void embedded.addressOf(file).then((address) => port.postMessage({ path: said.path, address }));
    if (said.kind === "shown") setFound({ missing: Number(said.missing), hasScripts: Boolean(said.hasScripts) });
    if (said.kind === "scrolled") kept.scrollY = Number(said.scrollY);
    if (said.kind === "open") showFile(checkout.host, checkout.root, { path: file });
  }

  // Only once: whatever the frame loads later is the document's doing.
  async function greet(frame: HTMLIFrameElement): Promise<void> {
    if (kept.greeted.has(frame)) return;
    kept.greeted.add(frame);
    const showing: Showing =
      previewOf(path) === "svg"
        ? { kind: "svg", address: await dataUrl(content.bytes, "image/svg+xml"), dark: theme.peek() === "dark" }
        : { kind: "html", path, html: decode(content.bytes, false)?.content ?? "", scripts, scrollY: kept.scrollY };
    const { port1, port2 } = new MessageChannel();
    port1.onmessage = ({ data }: MessageEvent<FromFrame | null>) => data && typeof data === "object" && hear(port1, data);
    frame.contentWindow?.postMessage(showing, "*", [port2]);
  }

  return (
    <>
      {(found.hasScripts || found.missing > 0) && (
        <p class="code-note">
          {found.missing > 0 && `${counted(found.missing, "file")} could not be shown, as nothing is fetched from elsewhere. `}
          {found.hasScripts && (scripts ? "Its scripts run in a sandbox." : "Its scripts are off.")}
          {found.hasScripts && <Button onClick={() => setScripts(!scripts)}>{scripts ? "Stop them" : "Run them"}</Button>}
        </p>
      )}
      <iframe key={key} class="framed" title={`Preview of ${path}`} sandbox="allow-scripts" src="/preview.html" onLoad={(event) => greet(event.currentTarget)} />
    </>
  );
}
