/** Operations on paths with forward slashes. None of them looks at a disk. */

export function baseName(path: string): string {
  return path.slice(path.lastIndexOf("/") + 1);
}

/** Empty for a path without a folder. */
export function folderOf(path: string): string {
  return path.slice(0, Math.max(path.lastIndexOf("/"), 0));
}

/** In lower case, without its dot. */
export function extensionOf(path: string): string {
  const name = baseName(path);
  return name.includes(".") ? name.slice(name.lastIndexOf(".") + 1).toLowerCase() : "";
}

/** Absolute, and free of `.` and `..`. */
export function resolve(directory: string, path: string): string {
  const parts: string[] = [];
  for (const part of (path.startsWith("/") ? path : `${directory}/${path}`).split("/")) {
    if (part === "..") parts.pop();
    else if (part && part !== ".") parts.push(part);
  }
  return `/${parts.join("/")}`;
}

/** The rest of `path`, if it is `directory` or lies below it. */
export function below(directory: string, path: string): string | undefined {
  const prefix = directory.endsWith("/") ? directory : `${directory}/`;
  return `${path}/`.startsWith(prefix) ? path.slice(prefix.length) : undefined;
}

export function unescapeUrl(text: string): string {
  try {
    return decodeURIComponent(text);
  } catch {
    return text;
  }
}

function isRemote(address: string): boolean {
  return /^\s*([a-z][a-z0-9+.-]*:|\/\/)/i.test(address);
}

/** The file that a link in the document `from` names, or undefined for a remote link. A leading slash is the top of the
 * checkout. */
export function linkedFile(from: string, address: string): string | undefined {
  const path = unescapeUrl(address.trim().replace(/[?#].*/s, ""));
  return path && !isRemote(address) ? resolve(`/${folderOf(from)}`, path).slice(1) : undefined;
}
