import type { ComponentProps, JSX } from "preact";
import type { Icon } from "./icons";
import "./controls.css";

type Props = Omit<ComponentProps<"button">, "icon" | "class" | "ref"> & {
  tone?: "plain" | "primary" | "danger" | "quiet";
  icon?: Icon;
  class?: string;
};

export function Button({ tone = "plain", icon: Glyph, class: more = "", children, ...rest }: Props): JSX.Element {
  return (
    <button type="button" class={`button button-${tone} ${more}`} {...rest}>
      {Glyph && <Glyph aria-hidden="true" />}
      {children}
    </button>
  );
}

/** The label is its name and its tooltip. */
export function IconButton({ label, class: more = "", ...rest }: Props & { icon: Icon; label: string }): JSX.Element {
  return <Button tone="quiet" class={`button-icon ${more}`} aria-label={label} title={label} {...rest} />;
}
