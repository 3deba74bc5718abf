import type { JSX } from "preact";
import { useErrorBoundary } from "preact/hooks";
import { Button } from "../ui/Button";

/** A fault in one view leaves the others, and the terminals, in use. */
export function Contained({ children }: { children: JSX.Element }): JSX.Element {
  const [error, retry] = useErrorBoundary((fault) => reportError(fault)) as [unknown, () => void];
  if (!error) return children;
  return (
    <div class="view-fault" role="alert">
      This part of the page failed. <Button onClick={retry}>Try again</Button>
    </div>
  );
}
