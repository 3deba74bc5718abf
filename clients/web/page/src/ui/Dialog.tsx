/** A modal dialog, on the browser's own <dialog>, which traps the focus and gives it back. */
import type { ComponentChildren, JSX } from "preact";
import { useId, useLayoutEffect, useRef } from "preact/hooks";
import "./overlays.css";

interface DialogProps {
  title: string;
  /** No padding, and a title that only screen readers get. */
  bare?: boolean;
  class?: string;
  onClose: () => void;
  children: ComponentChildren;
}

/** Open for as long as it is mounted. Escape and a click outside call onClose. */
export function Dialog({ title, bare, class: more = "", onClose, children }: DialogProps): JSX.Element {
  const element = useRef<HTMLDialogElement>(null);
  const titleId = useId();
  useLayoutEffect(() => {
    const dialog = element.current;
    dialog?.showModal();
    return () => dialog?.close();
  }, []);
  return (
    <dialog
      ref={element}
      class={`dialog ${more}`}
      aria-labelledby={titleId}
      onCancel={(event) => {
        event.preventDefault();
        onClose();
      }}
      onMouseDown={(event) => {
        if (event.target !== element.current) return;
        event.preventDefault();
        onClose();
      }}
    >
      <div class={bare ? "" : "dialog-body"}>
        <h2 id={titleId} class={bare ? "visually-hidden" : "dialog-title"}>{title}</h2>
        {children}
      </div>
    </dialog>
  );
}
