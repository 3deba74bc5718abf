const SCHEMES = ["http:", "https:", "mailto:"];

/** Returns the URL if its scheme is one that the page may open. */
export function safeUrl(text: string): string | undefined {
  try {
    const url = new URL(text);
    return SCHEMES.includes(url.protocol) ? url.href : undefined;
  } catch {
    return undefined;
  }
}

export function openUrl(text: string): void {
  const url = safeUrl(text);
  if (url) open(url, "_blank", "noopener,noreferrer");
}
