// A checkout's files, read in parts.
import { VERB_CHUNK_MAX } from "kolu:verbs";
import type { Checkout } from "./checkout";

export const MIB = 1 << 20;
/** Enough to hide a slow link's delay, and few enough to leave it room for typing. */
const PARTS_AT_ONCE = 3;
const TRIES = 3;

export interface Facts {
  size: number;
  stamp: string;
}

export interface Content extends Facts {
  /** The start of the file, if it is longer than was asked for. */
  bytes: Uint8Array<ArrayBuffer>;
}

function readPart(checkout: Checkout, filePath: string, offset: number, length: number): Promise<Facts & { data: Uint8Array }> {
  return checkout.host.call("fs_readBytes", { repoPath: checkout.root, filePath, offset, length });
}

export function readFacts(checkout: Checkout, path: string): Promise<Facts> {
  return readPart(checkout, path, 0, 0);
}

/** A file that is written meanwhile is read again; one that never rests is given as it came. */
export async function readFile(
  checkout: Checkout,
  path: string,
  limitFor: (size: number) => number,
  signal: AbortSignal,
): Promise<Content> {
  for (let tries = 1; ; tries++) {
    const { data, size, stamp } = await readPart(checkout, path, 0, VERB_CHUNK_MAX);
    const bytes = new Uint8Array(Math.min(size, limitFor(size)));
    let next = VERB_CHUNK_MAX;
    let torn = false;

    const readOn = async () => {
      while (next < bytes.length && !(torn && tries < TRIES)) {
        signal.throwIfAborted();
        const offset = next;
        next += VERB_CHUNK_MAX;
        const part = await readPart(checkout, path, offset, Math.min(VERB_CHUNK_MAX, bytes.length - offset));
        bytes.set(part.data, offset);
        torn ||= part.stamp !== stamp;
      }
    };
    bytes.set(data.subarray(0, bytes.length));
    await Promise.all(Array.from({ length: PARTS_AT_ONCE }, readOn));
    if (!torn || tries === TRIES) return { bytes, size, stamp };
  }
}

/** Unlike a blob: URL, it does not have the app's origin if someone opens it in a tab. */
export function dataUrl(bytes: Uint8Array<ArrayBuffer>, type: string): Promise<string> {
  return new Promise((resolve, reject) => {
    const reader = new FileReader();
    reader.onload = () => resolve(reader.result as string);
    reader.onerror = () => reject(reader.error ?? new Error("The file could not be read."));
    reader.readAsDataURL(new Blob([bytes], { type }));
  });
}
