import type { JSX } from "preact";
import { useLayoutEffect, useRef } from "preact/hooks";
import { Pending, useLoaded } from "../../ui/loading";
import { safeUrl } from "../../ui/url";
import { Embedded } from "../data/embedded";
import { linkedFile, unescapeUrl } from "../data/paths";
import { decode } from "../data/text";
import type { Shown } from "../FileView";
import { showFile } from "../state";
import { ask } from "../work/ask";
import { sanitise } from "./sanitise";

const slugOf = (text: string): string => text.trim().toLowerCase().replace(/[^\p{L}\p{N}_ -]/gu, "").replaceAll(" ", "-");

function jumpTo(article: Element | null, name: string): void {
  const places = [...(article?.querySelectorAll<HTMLElement>("h1, h2, h3, h4, h5, h6, [data-id], [data-name]") ?? [])];
  places.find(({ dataset, textContent }) => [dataset.id, dataset.name, slugOf(textContent)].includes(name))?.scrollIntoView();
}

function connectLink(link: HTMLAnchorElement, { checkout, place }: Shown): void {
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
async function render(shown: Shown, signal: AbortSignal): Promise<Node[]> {
  const embedded = new Embedded(shown.checkout, signal);
  const source = decode(shown.content.bytes, false)?.content ?? "";
  const fragment = sanitise(await ask("markdown", { source }, signal));
  for (const link of fragment.querySelectorAll("a")) connectLink(link, shown);
  for (const image of fragment.querySelectorAll("img")) {
    const path = linkedFile(shown.place.path, image.dataset.src ?? "");
    image.alt ||= path ?? "An image from elsewhere";
    if (path) void embedded.addressOf(path).then((address) => address && (image.src = address));
  }
  for (const block of fragment.querySelectorAll("pre")) block.tabIndex = 0;
  return [...fragment.childNodes];
}

export function Markdown(shown: Shown): JSX.Element {
  const article = useRef<HTMLElement>(null);
  const loaded = useLoaded((signal) => render(shown, signal), [shown.content]);
  useLayoutEffect(() => article.current?.replaceChildren(...(loaded.value ?? [])), [loaded.value]);
  return loaded.value ? <article ref={article} class="markdown" aria-label="Preview" tabIndex={0} /> : <Pending {...loaded} />;
}
