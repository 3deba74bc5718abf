/** A git checkout on some host: following its changes, and reading its files. */
import { signal } from "@preact/signals";
import { VERB_CHUNK_MAX } from "kolu:verbs";
import type { Host } from "../../state/host";
import type { FileLocation } from "../../state/panel";
import type { ResultOf } from "../../wire/rpc-socket";

export type DiffMode = ResultOf<"git_getStatus">["mode"];
export type ChangedFile = ResultOf<"git_getStatus">["files"][number];

/** Rate limit: however fast an agent writes, the views reload no more often than this. */
const MIN_INTERVAL_MS = 250;
const RETRY_MS = 1000;
/** The timeout of a long poll, so that one that the page has abandoned ends on the host too. */
const POLL_TIMEOUT_MS = 30_000;
/** Enough to hide a slow network's latency, and few enough to leave bandwidth for typing. */
const PARALLEL_CHUNKS = 3;
const READ_TRIES = 3;
/** As far as git looks for a NUL, to tell a binary file. */
const BINARY_PROBE_LENGTH = 8000;
export const MIB = 1 << 20;

export interface FileContent {
  /** Only the start of the file, if that is longer than the limit. */
  bytes: Uint8Array<ArrayBuffer>;
  size: number;
  /** Changes when the file does. */
  stamp: string;
}

/** What a view of one file is given. `text` is absent for a binary file or a picture. */
export interface FileProps {
  checkout: Checkout;
  place: FileLocation;
  content: FileContent & { text?: string };
}

export class Checkout {
  /** Changes whenever anything in the checkout may have changed. It is 0 before follow(). */
  readonly version = signal(0);
  /** Changes whenever the list of tracked files may have changed. */
  readonly indexVersion = signal(0);

  constructor(
    readonly host: Host,
    readonly root: string,
  ) {}

  async follow(abortSignal: AbortSignal): Promise<void> {
    for (let since: number | undefined; !abortSignal.aborted; ) {
      const now = await this.host.call("git_waitForChange", { repoPath: this.root, since, timeoutMs: POLL_TIMEOUT_MS }).catch(() => undefined);
      since = now?.version;
      if (now) [this.version.value, this.indexVersion.value] = [now.version, now.indexVersion];
      await new Promise((resolve) => setTimeout(resolve, now ? MIN_INTERVAL_MS : RETRY_MS));
    }
  }

  /** With a length of 0, this only gets the file's size and stamp. */
  readChunk(filePath: string, offset = 0, length = 0): Promise<ResultOf<"fs_readBytes">> {
    return this.host.call("fs_readBytes", { repoPath: this.root, filePath, offset, length });
  }

  /** Starts again if the file changes during the read. After READ_TRIES, the mixed content is returned as it is. */
  async readFile(path: string, limitFor: (size: number) => number, signal: AbortSignal): Promise<FileContent> {
    for (let tries = 1; ; tries++) {
      const { data, size, stamp } = await this.readChunk(path, 0, VERB_CHUNK_MAX);
      const bytes = new Uint8Array(Math.min(size, limitFor(size)));
      let next = VERB_CHUNK_MAX;
      let hasChanged = false;

      const readRest = async () => {
        while (next < bytes.length && !(hasChanged && tries < READ_TRIES)) {
          signal.throwIfAborted();
          const offset = next;
          next += VERB_CHUNK_MAX;
          const chunk = await this.readChunk(path, offset, Math.min(VERB_CHUNK_MAX, bytes.length - offset));
          bytes.set(chunk.data, offset);
          hasChanged ||= chunk.stamp !== stamp;
        }
      };
      bytes.set(data.subarray(0, bytes.length));
      await Promise.all(Array.from({ length: PARALLEL_CHUNKS }, readRest));
      if (!hasChanged || tries === READ_TRIES) return { bytes, size, stamp };
    }
  }
}

function withFileReader(start: (reader: FileReader) => void): Promise<string> {
  return new Promise((resolve, reject) => {
    const reader = new FileReader();
    reader.onload = () => resolve(reader.result as string);
    reader.onerror = () => reject(reader.error ?? new Error("The file could not be read."));
    start(reader);
  });
}

/** Unlike a blob: URL, a data: URL does not have the page's origin if someone opens it in a tab. */
export function dataUrl({ bytes }: FileContent, type: string): Promise<string> {
  return withFileReader((reader) => reader.readAsDataURL(new Blob([bytes], { type })));
}

/** Undefined for a binary file. A byte-order mark overrides `encoding`, and invalid bytes become U+FFFD. */
export async function decodeText({ bytes, size }: FileContent, encoding = "utf-8"): Promise<string | undefined> {
  const text = await withFileReader((reader) => reader.readAsText(new Blob([bytes]), encoding));
  if (text.slice(0, BINARY_PROBE_LENGTH).includes("\0")) return undefined;
  return bytes.length < size ? text.replace(/\ufffd$/, "") : text; // The limit may have cut a character in two.
}
