/** Loading data for a view, and what the view shows meanwhile. */
import { CircleAlert, Loader } from "lucide-preact";
import type { JSX } from "preact";
import { useEffect, useState } from "preact/hooks";
import { EmptyState } from "./EmptyState";
import { messageOf } from "./Toast";

export interface Loaded<T> {
  value?: T;
  problem?: string;
}

/** Loads again when `inputs` change. The last value stays meanwhile, so a live view does not flicker. */
export function useLoaded<T>(load: (signal: AbortSignal) => Promise<T>, inputs: unknown[]): Loaded<T> {
  const [loaded, setLoaded] = useState<Loaded<T>>({});
  const [loader] = useState(() => ({ queue: Promise.resolve(), lifetime: new AbortController(), turn: 0 }));
  useEffect(() => () => loader.lifetime.abort(), []);
  // Loads run one at a time, and none is cancelled by the next, so inputs that keep changing cannot starve the view.
  useEffect(() => {
    const turn = ++loader.turn;
    loader.queue = loader.queue.then(async () => {
      if (turn !== loader.turn || loader.lifetime.signal.aborted) return;
      setLoaded(await load(loader.lifetime.signal).then((value) => ({ value }), (error) => ({ problem: messageOf(error) })));
    });
  }, inputs);
  return loaded;
}

export function Pending({ problem }: Loaded<unknown>): JSX.Element {
  if (problem) return <EmptyState icon={CircleAlert} title="That cannot be shown">{problem}</EmptyState>;
  return <div class="pending pane-notice-late"><EmptyState icon={Loader} busy title="Loading" /></div>;
}
