/** The page's side of the render worker. Jobs run one at a time, and the worker is terminated if one times out. */
import type { Jobs } from "./render.worker";

const JOB_TIMEOUT_MS = 10_000;

let worker: Worker | undefined;
let queue: Promise<unknown> = Promise.resolve();

function nextMessage(from: Worker, timeoutMs?: number): Promise<unknown> {
  return new Promise((resolve, reject) => {
    const fail = (why: string) => {
      clearTimeout(timer);
      from.terminate();
      worker = undefined;
      reject(new Error(why));
    };
    const timer = timeoutMs && setTimeout(fail, timeoutMs, "It takes too long to render.");

    from.onerror = () => fail("The renderer failed.");
    from.onmessage = ({ data }) => {
      clearTimeout(timer);
      resolve(data);
    };
  });
}

/** A job is skipped if its signal is aborted before it starts. */
export function runInWorker<Kind extends keyof Jobs>(
  kind: Kind,
  job: Parameters<Jobs[Kind]>[0],
  signal: AbortSignal,
): Promise<ReturnType<Jobs[Kind]>> {
  const result = queue.then(async () => {
    signal.throwIfAborted();
    if (!worker) await nextMessage((worker = new Worker("/render.worker.js")));
    worker.postMessage({ kind, job });
    return (await nextMessage(worker, JOB_TIMEOUT_MS)) as ReturnType<Jobs[Kind]>;
  });
  queue = result.catch(() => undefined);
  return result;
}
