// The script of preview.html, which has no origin and no network. It becomes the document that the app sends,
// with that document's images, styles and scripts fetched by the app and put in line.
import { linkedFile } from "../data/paths";
import type { FromFrame, Showing, Supplied } from "./messages";

const IMPORTS_DEEP = 4;
const CSS_ADDRESS = /(@import\s+)?url\(\s*(?:"([^"]*)"|'([^']*)'|([^"')\s]*))\s*\)|(@import\s+)["']([^"']*)["']/g;

let port: MessagePort;
let missing = 0;
const asked = new Map<string, Promise<string | undefined>>();
const awaited = new Map<string, (address: string | undefined) => void>();

const tell = (message: FromFrame) => port.postMessage(message);

function fetchFile(path: string): Promise<string | undefined> {
  const answer =
    asked.get(path) ??
    new Promise((resolve) => {
      awaited.set(path, resolve);
      tell({ kind: "need", path });
    });
  asked.set(path, answer);
  return answer;
}

function textOf(address: string): string {
  const bytes = Uint8Array.from(atob(address.slice(address.indexOf(",") + 1)), (byte) => byte.charCodeAt(0));
  return new TextDecoder().decode(bytes);
}

/** The address to use in place of one that stands in the file `from`. */
async function inline(from: string, address: string, depth = 0): Promise<string> {
  if (/^\s*(data:|#|$)/i.test(address)) return address;
  const path = linkedFile(from, address);
  const content = path && depth <= IMPORTS_DEEP ? await fetchFile(path) : undefined;

  if (!path || !content) {
    missing++;
    return "data:,";
  }
  if (!content.startsWith("data:text/css")) return content;
  return `data:text/css;charset=utf-8,${encodeURIComponent(await inlineStyles(path, textOf(content), depth + 1))}`;
}

async function inlineStyles(from: string, css: string, depth = 0): Promise<string> {
  const replacements = await Promise.all(
    [...css.matchAll(CSS_ADDRESS)].map(async (match) => {
      const address = match[2] ?? match[3] ?? match[4] ?? match[6] ?? "";
      const inlined = await inline(from, address, depth);
      return inlined === address ? match[0] : `${match[1] ?? match[5] ?? ""}url("${inlined}")`;
    }),
  );
  let next = 0;
  return css.replace(CSS_ADDRESS, () => replacements[next++] ?? "");
}

/** A browser may connect to the address of a frame or a link although the policy forbids the request itself. */
function removeConnecting(root: ParentNode): void {
  for (const frame of root.querySelectorAll("iframe, frame")) {
    frame.remove();
    missing++;
  }
  for (const link of root.querySelectorAll("link")) link.setAttribute("rel", link.matches("[rel~=stylesheet i]:not([rel~=alternate i])") ? "stylesheet" : "");
  for (const template of root.querySelectorAll("template")) if (template instanceof HTMLTemplateElement) removeConnecting(template.content);
}

async function inlineAll(page: Document, path: string, scripts: boolean): Promise<void> {
  const each = (selector: string, change: (element: Element) => Promise<void>) =>
    [...page.querySelectorAll(selector)].map(change);
  const rewrite = (selector: string, name: string, how: typeof inline) =>
    each(`:is(${selector})[${name}]`, async (element) => {
      element.setAttribute(name, await how(path, element.getAttribute(name) ?? ""));
    });

  for (const element of page.querySelectorAll("base, meta[http-equiv], link:not([rel~=stylesheet i]), picture source"))
    element.remove();
  for (const element of page.querySelectorAll("[srcset]")) element.removeAttribute("srcset");
  if (!scripts) for (const element of page.querySelectorAll("script")) element.remove();
  if (!scripts) removeConnecting(page);
  await Promise.all([
    ...rewrite("img, source, video, audio, script", "src", inline),
    ...rewrite("video", "poster", inline),
    ...rewrite("link, image", "href", inline),
    ...rewrite("*", "style", inlineStyles),
    ...each("style", async (style) => {
      style.textContent = await inlineStyles(path, style.textContent);
    }),
  ]);
}

/** A policy, once in force, outlasts the document's being rewritten. It also covers attributes such as onclick. */
function forbidScripts(): void {
  const policy = document.createElement("meta");
  policy.httpEquiv = "Content-Security-Policy";
  policy.content = "script-src 'none'";
  document.head.append(policy);
}

function followLink(event: MouseEvent, from: string): void {
  const address = (event.target as Element).closest("a[href], area[href]")?.getAttribute("href");
  if (address == null || address.startsWith("#") || event.defaultPrevented) return;
  event.preventDefault();
  const path = linkedFile(from, address);
  if (path) tell({ kind: "open", path });
}

async function showHtml({ path, html, scripts, scrollY: top }: Showing & { kind: "html" }): Promise<void> {
  const page = new DOMParser().parseFromString(html, "text/html");
  const hasScripts = [...page.querySelectorAll("*")].some(
    (element) => element.localName === "script" || element.getAttributeNames().some((name) => name.startsWith("on")),
  );

  await inlineAll(page, path, scripts);
  tell({ kind: "shown", missing, hasScripts });
  if (!scripts) forbidScripts();
  document.open();
  addEventListener("load", () => top && scrollTo({ top, behavior: "instant" }));
  addEventListener("scroll", () => tell({ kind: "scrolled", scrollY }));
  addEventListener("click", (event) => followLink(event, path));
  // Only a parser runs a document's scripts in their order, with the events that they wait for.
  document.write((page.compatMode === "BackCompat" ? "" : "<!doctype html>") + page.documentElement.outerHTML);
  document.close();
}

function showSvg({ address, dark }: Showing & { kind: "svg" }): void {
  const image = new Image();

  forbidScripts();
  image.alt = "The drawing";
  image.onload = () => tell({ kind: "shown", missing: 0, hasScripts: false });
  image.onerror = () => tell({ kind: "shown", missing: 1, hasScripts: false });
  image.src = address;
  document.documentElement.className = dark ? "drawing dark" : "drawing";
  document.body.append(image);
}

onmessage = ({ source, data, ports: [channel] }: MessageEvent<Showing>) => {
  if (source !== parent || !channel) return;
  onmessage = null;
  port = channel;
  port.onmessage = ({ data: { path, address } }: MessageEvent<Supplied>) => awaited.get(path)?.(address);
  if (data.kind === "svg") showSvg(data);
  else void showHtml(data);
};
