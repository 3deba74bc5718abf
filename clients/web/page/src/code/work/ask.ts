// The page's side of the worker: one job at a time, and none for long.
import type { Jobs } from "./jobs";

const PATIENCE_MS = 10_000;

let worker: Worker | undefined;
let queue: Promise<unknown> = Promise.resolve();

function nextMessage(from: Worker, patienceMs?: number): Promise<unknown> {
  return new Promise((resolve, reject) => {
    const fail = (why: string) => {
      clearTimeout(timer);
      from.terminate();
      worker = undefined;
      reject(new Error(why));
    };
    const timer = patienceMs && setTimeout(fail, patienceMs, "It takes too long to render.");

    from.onerror = () => fail("The renderer failed.");
    from.onmessage = ({ data }) => {
      clearTimeout(timer);
      resolve(data);
    };
  });
}

/** A job whose signal is aborted before its turn is not done. */
export function ask<Kind extends keyof Jobs>(
  kind: Kind,
  job: Parameters<Jobs[Kind]>[0],
  signal: AbortSignal,
): Promise<ReturnType<Jobs[Kind]>> {
  const result = queue.then(async () => {
    signal.throwIfAborted();
    if (!worker) await nextMessage((worker = new Worker("/render.worker.js")));
    worker.postMessage({ kind, job });
    return (await nextMessage(worker, PATIENCE_MS)) as ReturnType<Jobs[Kind]>;
  });
  queue = result.catch(() => undefined);
  return result;
}
