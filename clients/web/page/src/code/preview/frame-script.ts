/** The script of preview.html, which runs in a frame that has no origin and no network.
 *
 * The page posts one ToFrame message, with a MessagePort for all later ones. The frame sends `need` for each file that
 * the document embeds, and gets a FileReply. It then sends `shown`, and replaces itself with the document. After that
 * it reports scrolling by `scrolled`, and clicks on links to files by `open`. */
import { linkedFile } from "../../lib/paths";
import { textOfBase64 } from "../../lib/text";

export type ToFrame =
  | { kind: "svg"; address: string; dark: boolean }
  | { kind: "html"; path: string; html: string; scripts: boolean; scrollY: number };

/** The page must not trust these, as the document's own scripts can send them. */
export type FromFrame =
  | { kind: "need" | "open"; path: string }
  | { kind: "shown"; missing: number; hasScripts: boolean }
  | { kind: "scrolled"; scrollY: number };

/** `address` is a data: URL. */
type FileReply = { path: string; address: string | undefined };

const IMPORT_DEPTH_MAX = 4;
const CSS_ADDRESS = /(@import\s+)?url\(\s*(?:"([^"]*)"|'([^']*)'|([^"')\s]*))\s*\)|(@import\s+)["']([^"']*)["']/g;

let port: MessagePort;
let missing = 0;
const requests = new Map<string, Promise<string | undefined>>();
const resolvers = new Map<string, (address: string | undefined) => void>();

const send = (message: FromFrame) => port.postMessage(message);

function fetchFile(path: string): Promise<string | undefined> {
  const answer =
    requests.get(path) ??
    new Promise((resolve) => {
      resolvers.set(path, resolve);
      send({ kind: "need", path });
    });
  requests.set(path, answer);
  return answer;
}

/** Returns the data: URL that replaces an address found in the file `from`. */
async function inline(from: string, address: string, depth = 0): Promise<string> {
  if (/^\s*(data:|#|$)/i.test(address)) return address;
  const path = linkedFile(from, address);
  const content = path && depth <= IMPORT_DEPTH_MAX ? await fetchFile(path) : undefined;

  if (!path || !content) {
    missing++;
    return "data:,";
  }
  if (!content.startsWith("data:text/css")) return content;
  const css = await inlineStyles(path, textOfBase64(content.slice(content.indexOf(",") + 1)), depth + 1);
  return `data:text/css;charset=utf-8,${encodeURIComponent(css)}`;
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
function removeFramesAndLinks(root: ParentNode): void {
  for (const frame of root.querySelectorAll("iframe, frame")) {
    frame.remove();
    missing++;
  }
  for (const link of root.querySelectorAll("link")) link.setAttribute("rel", link.matches("[rel~=stylesheet i]:not([rel~=alternate i])") ? "stylesheet" : "");
  for (const template of root.querySelectorAll("template")) if (template instanceof HTMLTemplateElement) removeFramesAndLinks(template.content);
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
  if (!scripts) removeFramesAndLinks(page);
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

/** A CSP stays in force when the document is rewritten. It also blocks attributes such as onclick. */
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
  if (path) send({ kind: "open", path });
}

async function showHtml({ path, html, scripts, scrollY: top }: ToFrame & { kind: "html" }): Promise<void> {
  const page = new DOMParser().parseFromString(html, "text/html");
  const hasScripts = [...page.querySelectorAll("*")].some(
    (element) => element.localName === "script" || element.getAttributeNames().some((name) => name.startsWith("on")),
  );

  await inlineAll(page, path, scripts);
  send({ kind: "shown", missing, hasScripts });
  if (!scripts) forbidScripts();
  document.open();
  addEventListener("load", () => top && scrollTo({ top, behavior: "instant" }));
  addEventListener("scroll", () => send({ kind: "scrolled", scrollY }));
  addEventListener("click", (event) => followLink(event, path));
  // Only document.write runs the document's scripts in order, and fires the events that they wait for.
  document.write((page.compatMode === "BackCompat" ? "" : "<!doctype html>") + page.documentElement.outerHTML);
  document.close();
}

function showSvg({ address, dark }: ToFrame & { kind: "svg" }): void {
  const image = new Image();

  forbidScripts();
  image.alt = "The drawing";
  image.onload = () => send({ kind: "shown", missing: 0, hasScripts: false });
  image.onerror = () => send({ kind: "shown", missing: 1, hasScripts: false });
  image.src = address;
  document.documentElement.className = dark ? "drawing dark" : "drawing";
  document.body.append(image);
}

onmessage = ({ source, data, ports: [channel] }: MessageEvent<ToFrame>) => {
  if (source !== parent || !channel) return;
  onmessage = null;
  port = channel;
  port.onmessage = ({ data: { path, address } }: MessageEvent<FileReply>) => resolvers.get(path)?.(address);
  if (data.kind === "svg") showSvg(data);
  else void showHtml(data);
};
