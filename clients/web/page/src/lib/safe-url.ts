/** Checks and opens URLs from terminals and files. Only those with one of these schemes are safe. */
const SCHEMES = ["http:", "https:", "mailto:"];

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
