/** Loads the images, styles and scripts that a previewed document embeds, up to a limit on their number and size. */
import { type Checkout, dataUrl, MIB } from "../data/checkout";
import { mediaTypeOf } from "../data/media-types";

const FILES_MAX = 200;
const BYTES_MAX = 32 * MIB;

interface Entry {
  /** Both are undefined if the file could not be read. Only `address` is if the file was over the limit. */
  stamp?: string;
  address?: string;
  size: number;
}

export class EmbeddedFiles {
  private readonly entries = new Map<string, Promise<Entry>>();
  private queue: Promise<unknown> = Promise.resolve();
  private bytes = 0;

  constructor(
    private readonly checkout: Checkout,
    private readonly signal: AbortSignal,
  ) {}

  /** A data: URL, if the file exists, is of a type that documents embed, and is within the limits. */
  async addressOf(path: string): Promise<string | undefined> {
    const type = mediaTypeOf(path);

    if (type && !this.entries.has(path) && this.entries.size < FILES_MAX) {
      const entry = this.queue.then(() => this.read(path, type));
      this.entries.set(path, entry);
      this.queue = entry;
    }
    return (await this.entries.get(path))?.address;
  }

  /** Forget the files that have changed, and say whether there were any. */
  async refresh(): Promise<boolean> {
    let changed = false;

    for (const [path, pending] of [...this.entries]) {
      const entry = await pending;
      const now = await this.checkout.readChunk(path).catch(() => undefined);
      if (now?.stamp === entry.stamp) continue;
      this.entries.delete(path);
      this.bytes -= entry.size;
      changed = true;
    }
    return changed;
  }

  private async read(path: string, type: string): Promise<Entry> {
    const bytesLeft = BYTES_MAX - this.bytes;
    try {
      this.signal.throwIfAborted();
      const file = await this.checkout.readFile(path, (size) => (size > bytesLeft ? 0 : size), this.signal);
      const { size, stamp } = file;
      if (size > bytesLeft) return { stamp, size: 0 };
      this.bytes += size;
      return { stamp, size, address: await dataUrl(file, type) };
    } catch {
      return { size: 0 };
    }
  }
}
