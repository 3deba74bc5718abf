/** The committee's advice on the terminal in use. The page sends a reading's number, and never its keys. */
import { Brain as BrainIcon, Loader, ShieldOff, Zap } from "lucide-preact";
import type { JSX } from "preact";
import { useEffect, useRef, useState } from "preact/hooks";
import type { Host } from "../state/host";
import { wantsBrain } from "../state/panel";
import { type Terminal, titleOf } from "../state/terminal";
import { Button } from "../ui/Button";
import { EmptyState } from "../ui/EmptyState";
import { type Loaded, Pending } from "../ui/loading";
import { ask, isAsking } from "../ui/questions";
import { attempt, messageOf } from "../ui/Toast";
import type { Brain } from "kolu:verbs";
import { newToken } from "../wire/tokens";
import "./brain.css";
import { ReadingCard } from "./ReadingCard";

/** A key that comes sooner than this after a new reading was meant for the one before. */
const READ_MS = 600;
const RETRY_MS = 2000;

interface Props {
  host: Host;
  terminal: Terminal;
}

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

function askForGoal({ host, terminal }: Props, goal?: string): Promise<boolean> {
  return ask({
    title: `What is “${titleOf(terminal)}” for?`,
    body: "Whenever it goes quiet, its screen is sent to the models that you have configured, with recognisable secrets masked.",
    action: "Watch",
    fields: [{ name: "goal", label: "Goal", value: goal, required: true }],
    submit: (values) => host.call("brain_watch", { id: terminal.id, goal: values.goal }),
  });
}

function Controls({ host, terminal, brain }: Props & { brain: Brain }): JSX.Element {
  const tell = (verb: "brain_watch" | "brain_off" | "brain_arm" | "brain_disarm") => () =>
    attempt("The brain refused", host.call(verb, { id: terminal.id }));

  async function arm(): Promise<void> {
    const body = `It then types readings that are unanimous and low-risk, up to ${brain.sendsPerMinute} a minute, until anyone presses a key there.`;
    if (await ask({ title: `Arm the brain on “${titleOf(terminal)}”?`, body, action: "Arm", danger: true })) await tell("brain_arm")();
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
        {brain.armed ? <Button tone="danger" icon={ShieldOff} onClick={tell("brain_disarm")}>Disarm</Button> : <Button icon={Zap} onClick={arm}>Arm…</Button>}
        <Button onClick={tell("brain_watch")}>Read again</Button>
        <Button onClick={() => askForGoal({ host, terminal }, brain.goal ?? "")}>Goal…</Button>
        <Button onClick={tell("brain_off")}>Off</Button>
      </div>
      <p class="muted">{brain.tokensToday.toLocaleString("en")} of {brain.dailyTokens.toLocaleString("en")} tokens today</p>
      {[brain.problem, brain.warning].map((text) => text && <p key={text} class="dialog-problem" role="alert">{text}</p>)}
    </div>
  );
}

export function BrainTab({ host, terminal }: Props): JSX.Element {
  const known = useBrain(host, terminal.id);
  const newest = known.value?.readings.at(-1);
  const offered = newest?.state === "offered" && newest.keys ? newest.number : undefined;
  const [ready, setReady] = useState<number>();
  const element = useRef<HTMLDivElement>(null);
  useEffect(() => {
    const timer = setTimeout(() => setReady(offered), READ_MS);
    return () => clearTimeout(timer);
  }, [offered]);

  useEffect(() => {
    if (!wantsBrain.value || isAsking.value || !element.current) return;
    wantsBrain.value = false;
    setTimeout(() => element.current?.focus()); // after the terminal, which was summoned too
  }, [wantsBrain.value, isAsking.value, known.value?.goal]);

  const brain = known.value;
  if (!brain) return <Pending {...known} />;
  if (!brain.goal) {
    const watch = async (): Promise<void> => {
      if (await askForGoal({ host, terminal })) wantsBrain.value = true;
    };
    const start = <Button tone="primary" onClick={watch}>Watch it…</Button>;
    return <EmptyState icon={BrainIcon} title="The brain is off" actions={start}>A committee of models can advise on “{titleOf(terminal)}”. It cannot type.</EmptyState>;
  }

  function accept(): void {
    if (!offered || ready !== offered) return;
    element.current?.focus();
    void attempt("It was not sent", host.call("brain_accept", { id: terminal.id, number: offered, token: newToken() }));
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
