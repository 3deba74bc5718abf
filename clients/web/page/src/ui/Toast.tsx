/** Short messages in a corner. */
import { signal } from "@preact/signals";
import { CircleAlert, CircleCheck, Info, TriangleAlert, X } from "lucide-preact";
import type { JSX } from "preact";
import { Button, IconButton } from "./Button";
import "./overlays.css";

const ICONS = { info: Info, success: CircleCheck, warning: TriangleAlert, danger: CircleAlert };
const TOASTS_MAX = 4;

interface Options {
  tone?: keyof typeof ICONS;
  detail?: string;
  action?: { label: string; run: () => unknown };
  /** A later toast with the same key takes its place. Default: the text. */
  key?: string;
  /** It stays until it is dismissed or replaced. */
  sticky?: boolean;
}

type Shown = Options & { text: string; key: string; dismiss: () => void };
const shown = signal<readonly Shown[]>([]);

/** Returns a function that dismisses the toast. */
export function toast(text: string, options: Options = {}): () => void {
  const dismiss = (): void => void (shown.value = shown.peek().filter((each) => each !== entry));
  const entry: Shown = { key: text, ...options, text, dismiss };
  shown.value = [...shown.peek().filter(({ key }) => key !== entry.key), entry].slice(-TOASTS_MAX);
  if (!options.sticky) setTimeout(dismiss, options.action || options.detail || options.tone === "danger" ? 12_000 : 4000);
  return dismiss;
}

export const messageOf = (error: unknown): string => (error instanceof Error ? error.message : String(error));

/** Resolves to the result of the work, or to undefined after showing its error in a toast. */
export async function toastOnError<T>(failure: string, work: Promise<T>): Promise<T | undefined> {
  try {
    return await work;
  } catch (error) {
    toast(failure, { tone: "danger", detail: messageOf(error) });
    return undefined;
  }
}

function ToastCard({ entry: { text, detail, tone = "info", action, dismiss } }: { entry: Shown }): JSX.Element {
  const Glyph = ICONS[tone];
  return (
    <div class={`toast toast-${tone}`} onMouseDown={(event) => event.preventDefault()}>
      <Glyph aria-hidden="true" />
      <div class="toast-text">
        {text}
        {detail && <div class="muted">{detail}</div>}
      </div>
      {action && (
        <Button
          onClick={() => {
            dismiss();
            void action.run();
          }}
        >
          {action.label}
        </Button>
      )}
      <IconButton icon={X} label="Dismiss" onClick={dismiss} />
    </div>
  );
}

export function Toasts(): JSX.Element {
  return (
    <div class="toasts" role="log" aria-label="Messages">
      {shown.value.map((entry) => <ToastCard key={entry.key} entry={entry} />)}
    </div>
  );
}
