const SCHEMES = ["http:", "https:", "mailto:"];

/** The address, if it is of a kind that the page will open. */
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
