// A git checkout on some host, and word of its changes.
import { signal } from "@preact/signals";
import type { Host } from "../../state/host";
import type { ResultOf } from "../../wire/connection";

export type DiffMode = ResultOf<"git_getStatus">["mode"];
export type ChangedFile = ResultOf<"git_getStatus">["files"][number];

/** However fast an agent writes, the views read it no more often than this. */
const REST_MS = 250;
const RETRY_MS = 1000;
/** A call that was given up ends on the host by then. */
const WAIT_MS = 30_000;

export class Checkout {
  /** Another number whenever anything may have changed; 0 until it is followed. */
  readonly version = signal(0);
  /** The same, for the list of tracked files. */
  readonly indexVersion = signal(0);

  constructor(
    readonly host: Host,
    readonly root: string,
  ) {}

  async follow(until: AbortSignal): Promise<void> {
    for (let since: number | undefined; !until.aborted; ) {
      const now = await this.host.call("git_waitForChange", { repoPath: this.root, since, timeoutMs: WAIT_MS }).catch(() => undefined);
      since = now?.version;
      if (now) [this.version.value, this.indexVersion.value] = [now.version, now.indexVersion];
      await new Promise((resolve) => setTimeout(resolve, now ? REST_MS : RETRY_MS));
    }
  }
}
