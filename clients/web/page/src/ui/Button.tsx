/** Buttons, with text or with only an icon. */
import type { LucideIcon } from "lucide-preact";
import type { ComponentProps, JSX } from "preact";
import "./controls.css";

type Props = Omit<ComponentProps<"button">, "icon" | "class" | "ref"> & {
  tone?: "plain" | "primary" | "danger" | "quiet";
  icon?: LucideIcon;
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

/** The label is the accessible name and the tooltip. */
export function IconButton({ label, class: more = "", ...rest }: Props & { icon: LucideIcon; label: string }): JSX.Element {
  return <Button tone="quiet" class={`button-icon ${more}`} aria-label={label} title={label} {...rest} />;
}
