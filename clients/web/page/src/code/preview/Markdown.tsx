/** A preview of a Markdown file. */
import type { JSX } from "preact";
import { useLayoutEffect, useRef } from "preact/hooks";
import { linkedFile, unescapeUrl } from "../../lib/paths";
import { safeUrl } from "../../lib/safe-url";
import { showFile } from "../../state/panel";
import { Pending, useLoaded } from "../../ui/loading";
import type { FileProps } from "../data/checkout";
import { runInWorker } from "../worker/client";
import { EmbeddedFiles } from "./embedded-files";
import { sanitise } from "./sanitise";

const slugOf = (text: string): string => text.trim().toLowerCase().replace(/[^\p{L}\p{N}_ -]/gu, "").replaceAll(" ", "-");

function jumpTo(article: Element | null, name: string): void {
  const places = [...(article?.querySelectorAll<HTMLElement>("h1, h2, h3, h4, h5, h6, [data-id], [data-name]") ?? [])];
  places.find(({ dataset, textContent }) => [dataset.id, dataset.name, slugOf(textContent)].includes(name))?.scrollIntoView();
}

function connectLink(link: HTMLAnchorElement, { checkout, place }: FileProps): void {
  const address = link.dataset.href ?? "";
  const [url, path] = [safeUrl(address), linkedFile(place.path, address)];
  if (url) Object.assign(link, { href: url, target: "_blank", rel: "noopener noreferrer" });
  if (url || !(path || address.startsWith("#"))) return;
  link.href = "#";
  link.onclick = (event) => {
    event.preventDefault();
    if (path) showFile(checkout.host, checkout.root, { path });
    else jumpTo(link.closest("article"), unescapeUrl(address.slice(1)));
  };
}

/** Images come only from the checkout. An SVG in an img runs no script and fetches nothing. */
async function render(file: FileProps, signal: AbortSignal): Promise<Node[]> {
  const embedded = new EmbeddedFiles(file.checkout, signal);
  const fragment = sanitise(await runInWorker("markdown", { source: file.content.text ?? "" }, signal));
  for (const link of fragment.querySelectorAll("a")) connectLink(link, file);
  for (const image of fragment.querySelectorAll("img")) {
    const path = linkedFile(file.place.path, image.dataset.src ?? "");
    image.alt ||= path ?? "An image from elsewhere";
    if (path) void embedded.addressOf(path).then((address) => address && (image.src = address));
  }
  for (const block of fragment.querySelectorAll("pre")) block.tabIndex = 0;
  return [...fragment.childNodes];
}

export function Markdown(file: FileProps): JSX.Element {
  const article = useRef<HTMLElement>(null);
  const loaded = useLoaded((signal) => render(file, signal), [file.content]);
  useLayoutEffect(() => article.current?.replaceChildren(...(loaded.value ?? [])), [loaded.value]);
  return loaded.value ? <article ref={article} class="markdown" aria-label="Preview" tabIndex={0} /> : <Pending {...loaded} />;
}
