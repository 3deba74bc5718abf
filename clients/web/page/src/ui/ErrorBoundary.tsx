/** Catches an exception in one view, so that the other views and the terminals stay usable. */
import type { JSX } from "preact";
import { useErrorBoundary } from "preact/hooks";
import { Button } from "./Button";

export function ErrorBoundary({ children }: { children: JSX.Element }): JSX.Element {
  const [error, retry] = useErrorBoundary((fault) => reportError(fault)) as [unknown, () => void];
  if (!error) return children;
  return (
    <div class="view-fault" role="alert">
      This part of the page failed. <Button onClick={retry}>Try again</Button>
    </div>
  );
}
