/** A dialog that asks the user for a confirmation, or to fill in a short form. */
import { computed, signal } from "@preact/signals";
import type { JSX } from "preact";
import { useId, useState } from "preact/hooks";
import { Button } from "./Button";
import { Dialog } from "./Dialog";
import { messageOf } from "./Toast";

export interface Field {
  name: string;
  label: string;
  value?: string;
  placeholder?: string;
  required?: boolean;
  suggestions?: string[];
}

interface Form {
  title: string;
  body?: string;
  /** The label of the submit button. */
  action: string;
  danger?: boolean;
  fields?: Field[];
  /** Gets the fields that are not blank. If it rejects, the dialog stays and shows why. */
  submit?: (values: Record<string, string | undefined>) => Promise<unknown>;
}

type OpenForm = Form & { close: (isSubmitted: boolean) => void; key: number };
const openForms = signal<readonly OpenForm[]>([]);
let nextKey = 0;

/** While this is true, nothing outside the dialog can take the keyboard. */
export const isFormOpen = computed(() => openForms.value.length > 0);

/** Resolves to true if the form was submitted, and to false if it was cancelled. */
export function openForm(spec: Form): Promise<boolean> {
  return new Promise((resolve) => {
    const key = nextKey++;
    const close = (isSubmitted: boolean): void => {
      openForms.value = openForms.value.filter((each) => each.key !== key);
      resolve(isSubmitted);
    };
    openForms.value = [...openForms.value, { ...spec, close, key }];
  });
}

function FieldRow({ field }: { field: Field }): JSX.Element {
  const listId = useId();
  return (
    <label class="field">
      {field.label}
      <input
        class="input"
        name={field.name}
        defaultValue={field.value}
        placeholder={field.placeholder}
        required={field.required}
        list={listId}
        autocomplete="off"
        autocapitalize="off"
        spellcheck={false}
        onFocus={(event) => event.currentTarget.select()}
      />
      <datalist id={listId}>{field.suggestions?.map((each) => <option key={each} value={each} />)}</datalist>
    </label>
  );
}

function FormDialog({ spec }: { spec: OpenForm }): JSX.Element {
  const [problem, setProblem] = useState("");
  const [isBusy, setBusy] = useState(false);

  async function submit(form: HTMLFormElement): Promise<void> {
    const entries = [...new FormData(form)].map(([name, text]) => [name, (text as string).trim() || undefined] as const);
    setBusy(true);
    try {
      await spec.submit?.(Object.fromEntries(entries));
      spec.close(true);
    } catch (error) {
      setProblem(messageOf(error));
      setBusy(false);
    }
  }

  return (
    <Dialog title={spec.title} onClose={() => spec.close(false)}>
      <form
        onSubmit={(event) => {
          event.preventDefault();
          if (!isBusy) void submit(event.currentTarget);
        }}
      >
        {spec.body && <p class="muted">{spec.body}</p>}
        {spec.fields?.map((field) => <FieldRow key={field.name} field={field} />)}
        {problem && <p class="dialog-problem" role="alert">{problem}</p>}
        <div class="dialog-actions">
          <Button onClick={() => spec.close(false)}>Cancel</Button>
          <Button type="submit" tone={spec.danger ? "danger" : "primary"} aria-disabled={isBusy}>
            {spec.action}{isBusy && "…"}
          </Button>
        </div>
      </form>
    </Dialog>
  );
}

export function FormDialogs(): JSX.Element {
  return <>{openForms.value.map((spec) => <FormDialog key={spec.key} spec={spec} />)}</>;
}
