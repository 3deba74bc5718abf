// The images, styles and scripts that one document embeds, within a budget.
import type { Checkout } from "./checkout";
import { mediaTypeOf } from "./kinds";
import { dataUrl, MIB, readFacts, readFile } from "./reader";

const FILES_MAX = 200;
const BYTES_MAX = 32 * MIB;

interface Entry {
  /** Both are undefined if it could not be read, and the address if it did not fit. */
  stamp?: string;
  address?: string;
  size: number;
}

export class Embedded {
  private readonly entries = new Map<string, Promise<Entry>>();
  private queue: Promise<unknown> = Promise.resolve();
  private bytes = 0;

  constructor(
    private readonly checkout: Checkout,
    private readonly signal: AbortSignal,
  ) {}

  /** A data: URL, if the file is there, of a type that documents embed, and fits. */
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
      const now = await readFacts(this.checkout, path).catch(() => undefined);
      if (now?.stamp === entry.stamp) continue;
      this.entries.delete(path);
      this.bytes -= entry.size;
      changed = true;
    }
    return changed;
  }

  private async read(path: string, type: string): Promise<Entry> {
    const room = BYTES_MAX - this.bytes;
    try {
      this.signal.throwIfAborted();
      const { bytes, size, stamp } = await readFile(this.checkout, path, (size) => (size > room ? 0 : size), this.signal);
      if (size > room) return { stamp, size: 0 };
      this.bytes += size;
      return { stamp, size, address: await dataUrl(bytes, type) };
    } catch {
      return { size: 0 };
    }
  }
}
