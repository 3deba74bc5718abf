/** Modal dialogs, on the browser's own <dialog>, which traps the focus and gives it back. */
import { signal } from "@preact/signals";
import type { ComponentChildren, JSX } from "preact";
import { useId, useLayoutEffect, useRef, useState } from "preact/hooks";
import { Button } from "./Button";
import { messageOf } from "./Toast";
import "./overlays.css";

interface DialogProps {
  title: string;
  /** Keeps the title for screen readers alone. */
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

export interface Field {
  name: string;
  label: string;
  value?: string;
  placeholder?: string;
  required?: boolean;
  suggestions?: string[];
}

interface Question {
  title: string;
  body?: string;
  /** The label of the button that says yes. */
  action: string;
  danger?: boolean;
  fields?: Field[];
  /** Gets the fields that are not blank. If it rejects, the dialog stays and shows why. */
  submit?: (values: Record<string, string | undefined>) => Promise<unknown>;
}

type Asked = Question & { answer: (isYes: boolean) => void; key: number };
const asked = signal<readonly Asked[]>([]);
let nextKey = 0;

/** Resolves to whether the user went through with it. */
export function ask(question: Question): Promise<boolean> {
  return new Promise((resolve) => {
    const key = nextKey++;
    const answer = (isYes: boolean): void => {
      asked.value = asked.value.filter((each) => each.key !== key);
      resolve(isYes);
    };
    asked.value = [...asked.value, { ...question, answer, key }];
  });
}

export const confirm = (question: Omit<Question, "fields" | "submit">): Promise<boolean> => ask(question);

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

function QuestionDialog({ question }: { question: Asked }): JSX.Element {
  const [problem, setProblem] = useState("");
  const [isBusy, setBusy] = useState(false);

  async function submit(form: HTMLFormElement): Promise<void> {
    const entries = [...new FormData(form)].map(([name, text]) => [name, (text as string).trim() || undefined] as const);
    setBusy(true);
    try {
      await question.submit?.(Object.fromEntries(entries));
      question.answer(true);
    } catch (error) {
      setProblem(messageOf(error));
      setBusy(false);
    }
  }

  return (
    <Dialog title={question.title} onClose={() => question.answer(false)}>
      <form
        onSubmit={(event) => {
          event.preventDefault();
          if (!isBusy) void submit(event.currentTarget);
        }}
      >
        {question.body && <p class="muted">{question.body}</p>}
        {question.fields?.map((field) => <FieldRow key={field.name} field={field} />)}
        {problem && <p class="dialog-problem" role="alert">{problem}</p>}
        <div class="dialog-actions">
          <Button onClick={() => question.answer(false)}>Cancel</Button>
          <Button type="submit" tone={question.danger ? "danger" : "primary"} aria-disabled={isBusy}>
            {question.action}{isBusy && "…"}
          </Button>
        </div>
      </form>
    </Dialog>
  );
}

export function Dialogs(): JSX.Element {
  return <>{asked.value.map((question) => <QuestionDialog key={question.key} question={question} />)}</>;
}
