/** The committee's advice on the focused terminal. The page sends a reading's number, and never its keys. */
import type { Brain } from "kolu:verbs";
import { Brain as BrainIcon, Loader, ShieldOff, Zap } from "lucide-preact";
import type { JSX } from "preact";
import { useEffect, useRef, useState } from "preact/hooks";
import type { Host, HostedTerminal } from "../state/host";
import { shouldFocusBrain } from "../state/panel";
import { titleOf } from "../state/terminal";
import { Button } from "../ui/Button";
import { EmptyState } from "../ui/EmptyState";
import { isFormOpen, openForm } from "../ui/FormDialog";
import { type Loaded, Pending } from "../ui/loading";
import { messageOf, toastOnError } from "../ui/Toast";
import { newToken } from "../wire/retry";
import { ReadingCard } from "./ReadingCard";
import "./brain.css";

/** A new reading cannot be accepted for this long, as a key press so soon was meant for the previous one. */
const ACCEPT_DELAY_MS = 600;
const RETRY_MS = 2000;

/** Follows the terminal's brain by long polling. */
function useBrain(host: Host, id: string): Loaded<Brain> {
  const [known, setKnown] = useState<Loaded<Brain>>({});
  useEffect(() => {
    const lifetime = new AbortController();
    async function follow(): Promise<void> {
      for (let after: number | undefined; !lifetime.signal.aborted; ) {
        const now = await host.call("brain_state", { id, after, timeoutMs: 30_000 }).then(
          (value) => ({ value }),
          (error: unknown) => ({ value: undefined, problem: messageOf(error) }),
        );
        setKnown(now);
        after = now.value?.cursor;
        if (!after) await new Promise((resolve) => setTimeout(resolve, RETRY_MS));
      }
    }
    void follow();
    return () => lifetime.abort();
  }, []);
  return known;
}

function askForGoal({ host, terminal }: HostedTerminal, goal?: string): Promise<boolean> {
  return openForm({
    title: `What is “${titleOf(terminal)}” for?`,
    body: "Whenever it goes quiet, its screen is sent to the models that you have configured, with recognisable secrets masked.",
    action: "Watch",
    fields: [{ name: "goal", label: "Goal", value: goal, required: true }],
    submit: (values) => host.call("brain_watch", { id: terminal.id, goal: values.goal }),
  });
}

function Controls({ host, terminal, brain }: HostedTerminal & { brain: Brain }): JSX.Element {
  const callVerb = (verb: "brain_watch" | "brain_off" | "brain_arm" | "brain_disarm") => () =>
    toastOnError("The brain refused", host.call(verb, { id: terminal.id }));

  async function arm(): Promise<void> {
    const body = `It then types readings that are unanimous and low-risk, up to ${brain.sendsPerMinute} a minute, until anyone presses a key there.`;
    if (await openForm({ title: `Arm the brain on “${titleOf(terminal)}”?`, body, action: "Arm", danger: true })) await callVerb("brain_arm")();
  }

  return (
    <div class="brain-head">
      <div class="dock-line">
        <h2 class="dock-title ellipsis">{titleOf(terminal)}</h2>
        {brain.thinking && <span class="chip status-working"><Loader class="spin" aria-hidden="true" />Reading</span>}
        <span class={`chip ${brain.armed ? "risk-high" : ""}`} role="status">{brain.armed ? "Armed" : "Advice only"}</span>
      </div>
      <p>{brain.goal}</p>
      <div class="brain-tools">
        {brain.armed ? <Button tone="danger" icon={ShieldOff} onClick={callVerb("brain_disarm")}>Disarm</Button> : <Button icon={Zap} onClick={arm}>Arm…</Button>}
        <Button onClick={callVerb("brain_watch")}>Read again</Button>
        <Button onClick={() => askForGoal({ host, terminal }, brain.goal ?? "")}>Goal…</Button>
        <Button onClick={callVerb("brain_off")}>Off</Button>
      </div>
      <p class="muted">{brain.tokensToday.toLocaleString("en")} of {brain.dailyTokens.toLocaleString("en")} tokens today</p>
      {[brain.problem, brain.warning].map((text) => text && <p key={text} class="dialog-problem" role="alert">{text}</p>)}
    </div>
  );
}

export function BrainTab({ host, terminal }: HostedTerminal): JSX.Element {
  const known = useBrain(host, terminal.id);
  const newest = known.value?.readings.at(-1);
  const offered = newest?.state === "offered" && newest.keys ? newest.number : undefined;
  const [ready, setReady] = useState<number>();
  const element = useRef<HTMLDivElement>(null);
  useEffect(() => {
    const timer = setTimeout(() => setReady(offered), ACCEPT_DELAY_MS);
    return () => clearTimeout(timer);
  }, [offered]);

  useEffect(() => {
    if (!shouldFocusBrain.value || isFormOpen.value || !element.current) return;
    shouldFocusBrain.value = false;
    setTimeout(() => element.current?.focus()); // deferred, as the terminal is being focused too
  }, [shouldFocusBrain.value, isFormOpen.value, known.value?.goal]);

  const brain = known.value;
  if (!brain) return <Pending {...known} />;
  if (!brain.goal) {
    const watch = async (): Promise<void> => {
      if (await askForGoal({ host, terminal })) shouldFocusBrain.value = true;
    };
    const start = <Button tone="primary" onClick={watch}>Watch it…</Button>;
    return <EmptyState icon={BrainIcon} title="The brain is off" actions={start}>A committee of models can advise on “{titleOf(terminal)}”. It cannot type.</EmptyState>;
  }

  function accept(): void {
    if (!offered || ready !== offered) return;
    element.current?.focus();
    void toastOnError("It was not sent", host.call("brain_accept", { id: terminal.id, number: offered, token: newToken() }));
  }

  const isAcceptKey = ({ key, repeat, ctrlKey, metaKey, altKey }: KeyboardEvent): boolean => key === "a" && !(repeat || ctrlKey || metaKey || altKey);
  return (
    <div ref={element} class="brain" role="region" aria-label="Readings" tabIndex={0} onKeyDown={(event) => isAcceptKey(event) && accept()}>
      <Controls host={host} terminal={terminal} brain={brain} />
      {brain.readings.toReversed().map((reading) => (
        <ReadingCard key={reading.number} reading={reading} isNewest={reading === newest}>
          {reading.number === offered && (
            <Button tone={reading.needsHuman ? "danger" : "primary"} disabled={ready !== offered} aria-keyshortcuts="a" onClick={accept}>
              {reading.dissent ? "Accept despite dissent" : "Accept"}<kbd aria-hidden="true">A</kbd>
            </Button>
          )}
        </ReadingCard>
      ))}
      {!newest && <p class="muted">A reading comes when the terminal goes quiet on a new screen.</p>}
    </div>
  );
}
