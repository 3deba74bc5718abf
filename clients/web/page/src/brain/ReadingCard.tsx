/** One reading of the brain: its advice, and each role's answer. */
import type { Reading, View } from "kolu:verbs";
import { Hand, Split } from "lucide-preact";
import type { ComponentChildren, JSX } from "preact";
import { Age } from "../terminal/badges";

const STATES = { offered: "", stale: "Out of date", refused: "Refused", sending: "Sending", sent: "Sent", unconfirmed: "May have been sent" };

/** Escapes all but printable ASCII, so that no key is invisible or looks like another. */
function escapeKeys(keys: string): string {
  return keys.replace(/[^ -~]/gu, (key) => (key === "\r" ? "⏎" : `⟨U+${key.codePointAt(0)?.toString(16).toUpperCase()}⟩`));
}

function Action({ advice: { action, keys } }: { advice: Pick<View, "action" | "keys"> }): JSX.Element {
  return keys ? <>Send <kbd class="keys">{escapeKeys(keys)}</kbd></> : <>{action === "wait" ? "Wait" : "Send nothing"}</>;
}

function RoleView({ view }: { view: View }): JSX.Element {
  return (
    <div>
      <dt>{view.role}</dt>
      {view.error !== undefined
        ? <dd class="muted">No answer: {view.error}</dd>
        : <dd><Action advice={view} />, {view.risk} risk<div class="muted">{view.why}</div></dd>}
    </div>
  );
}

export function ReadingCard({ reading, isNewest, children }: { reading: Reading; isNewest: boolean; children?: ComponentChildren }): JSX.Element {
  const { number, risk, needsHuman, dissent, quorum, lenses, arbiter, state } = reading;
  return (
    <article class={`reading ${dissent ? "reading-dissent" : ""}`} aria-label={`Reading ${number}`}>
      <header class="dock-line">
        <h3>Reading {number}</h3>
        {dissent && <span class="chip risk-high"><Split aria-hidden="true" />Dissent</span>}
        {needsHuman && <span class="chip status-awaiting"><Hand aria-hidden="true" />Needs a human</span>}
        <span class={`chip risk-${risk}`}>{risk} risk</span>
        <span class="muted reading-state">{STATES[state]}</span>
        <Age since={reading.at} />
      </header>
      <p class="reading-action"><Action advice={reading} /></p>
      <p>{reading.why}</p>
      {(quorum || state !== "refused") && (
        <details open={isNewest}>
          <summary class="muted">Each view</summary>
          <dl>{[...lenses, arbiter].map((view) => <RoleView key={view.role} view={view} />)}</dl>
        </details>
      )}
      {children}
    </article>
  );
}
