/** Questions to the user, each in a dialog: a confirmation, or a short form. */
import { computed, signal } from "@preact/signals";
import type { JSX } from "preact";
import { useId, useState } from "preact/hooks";
import { Button } from "./Button";
import { Dialog } from "./Dialog";
import { messageOf } from "./Toast";

interface Field {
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

/** While this holds, nothing outside the dialog can take the keyboard. */
export const isAsking = computed(() => asked.value.length > 0);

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

export function Questions(): JSX.Element {
  return <>{asked.value.map((question) => <QuestionDialog key={question.key} question={question} />)}</>;
}
