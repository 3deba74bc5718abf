/** A file's media type and kind of preview, from its extension. */
import { extensionOf } from "../../lib/paths";

export type Preview = "markdown" | "html" | "svg" | "image" | "pdf";

const MEDIA_TYPES = new Map(
  Object.entries({
    apng: "image/apng",
    avif: "image/avif",
    bmp: "image/bmp",
    gif: "image/gif",
    ico: "image/x-icon",
    jpeg: "image/jpeg",
    jpg: "image/jpeg",
    png: "image/png",
    svg: "image/svg+xml",
    webp: "image/webp",
    css: "text/css;charset=utf-8",
    js: "text/javascript;charset=utf-8",
    mjs: "text/javascript;charset=utf-8",
    otf: "font/otf",
    ttf: "font/ttf",
    woff: "font/woff",
    woff2: "font/woff2",
    mp3: "audio/mpeg",
    mp4: "video/mp4",
    webm: "video/webm",
  }),
);

/** Defined only for the types that a document may embed, so that none can pull in a `.env` or a key. */
export function mediaTypeOf(path: string): string | undefined {
  return MEDIA_TYPES.get(extensionOf(path));
}

export function previewOf(path: string): Preview | undefined {
  const extension = extensionOf(path);
  if (extension === "svg" || extension === "pdf") return extension;
  if (extension === "html" || extension === "htm") return "html";
  if (extension === "md" || extension === "markdown") return "markdown";
  return mediaTypeOf(path)?.startsWith("image/") ? "image" : undefined;
}

/** A picture has no source and no diff to show. */
export const isPicture = (preview: Preview | undefined): boolean => preview === "image" || preview === "pdf";
