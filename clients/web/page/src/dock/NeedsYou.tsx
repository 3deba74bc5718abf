/** The agents on any host that wait for an answer, the longest waiting first. */
import type { JSX } from "preact";
import { focusTerminal } from "../state/focus";
import { blockedAgents, currentHost } from "../state/hosts";
import { STATUS_LABELS, statusOf, titleOf } from "../state/terminal";
import { Age, StatusIcon } from "../terminal/badges";
import "./dock.css";

export function NeedsYou(): JSX.Element | null {
  const asking = blockedAgents.value;
  if (!asking.length) return null;
  return (
    <section class="needs-you" aria-label="Needs you">
      <h2 class="dock-heading">Needs you<span class="chip status-awaiting">{asking.length}</span></h2>
      {asking.map(({ host, terminal }) => (
        <button key={terminal.id} type="button" class="question" onClick={() => focusTerminal(host, terminal.id)}>
          <span class="dock-line">
            <StatusIcon terminal={terminal} />
            <bdi class="dock-title ellipsis">{titleOf(terminal)}</bdi>
            {host !== currentHost.value && <span class="chip">{host.label}</span>}
            <Age since={terminal.attention?.since} />
          </span>
          <bdi class="question-text">{terminal.attention?.detail || STATUS_LABELS[statusOf(terminal)]}</bdi>
        </button>
      ))}
    </section>
  );
}
