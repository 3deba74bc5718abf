/** Find a terminal on any host, or a command, by a few letters. */
import { Search } from "lucide-preact";
import type { JSX } from "preact";
import { useEffect, useId, useMemo, useState } from "preact/hooks";
import { focusTerminal } from "../state/focus";
import { hosts } from "../state/hosts";
import { type Terminal, titleOf } from "../state/terminal";
import { StatusIcon } from "../terminal/badges";
import { Dialog } from "../ui/Dialog";
import { commands, isPaletteOpen } from "./commands";
import type { Command } from "./shortcuts";

type Choice = Command & { terminal?: Terminal; also?: string };

const SHOWN_MAX = 60;
const FIRST_TERMINALS = 6;

function terminalChoices(): Choice[] {
  return hosts.peek().flatMap((host) =>
    host.list.peek().map((terminal) => ({
      id: terminal.id,
      label: titleOf(terminal),
      hint: [host.alias, terminal.git?.repoName, terminal.git?.branch].filter(Boolean).join(" · "),
      also: `${terminal.id.slice(0, 8)} ${terminal.agent?.kind ?? ""}`,
      terminal,
      run: () => focusTerminal(host, terminal.id),
    })),
  );
}

function matching(choices: Choice[], query: string): Choice[] {
  const words = query.toLowerCase().split(/\s+/).filter(Boolean);
  const rank = ({ label }: Choice): number => Number(!label.toLowerCase().startsWith(words.join(" ")));
  const textOf = ({ label, hint, also, terminal }: Choice): string => (terminal ? `${label} ${hint} ${also}` : label).toLowerCase();
  return choices.filter((choice) => words.every((word) => textOf(choice).includes(word))).sort((a, b) => rank(a) - rank(b));
}

export function Palette(): JSX.Element {
  const [terminals, others] = useMemo(() => [terminalChoices(), commands()], []);
  const [query, setQuery] = useState("");
  const [at, setAt] = useState(0);
  const listId = useId();
  const found: Choice[] = (query.trim() ? matching([...terminals, ...others], query) : [...terminals.slice(0, FIRST_TERMINALS), ...others]).slice(0, SHOWN_MAX);
  useEffect(() => document.getElementById(`${listId}-${at}`)?.scrollIntoView({ block: "nearest" }), [at]);

  function choose(event: Event, choice: Choice | undefined): void {
    event.preventDefault();
    if (!choice) return;
    // Closing gives the focus back, which must come before a command that moves it.
    (event.target as Element).closest("dialog")?.close();
    isPaletteOpen.value = false;
    void choice.run();
  }

  function onKeyDown(event: KeyboardEvent): void {
    const by = { ArrowDown: 1, ArrowUp: -1 }[event.key];
    if (event.key === "Enter" && !event.isComposing) choose(event, found[at]);
    if (!by || !found.length) return;
    event.preventDefault();
    setAt((at + by + found.length) % found.length);
  }

  return (
    <Dialog title="Commands and terminals" bare class="palette" onClose={() => (isPaletteOpen.value = false)}>
      <div class="palette-field">
        <Search aria-hidden="true" />
        <input
          role="combobox"
          aria-label="Terminal or command"
          aria-expanded={found.length > 0}
          aria-controls={listId}
          aria-activedescendant={found.length ? `${listId}-${at}` : undefined}
          placeholder="Go to a terminal, or run a command"
          autocapitalize="off"
          spellcheck={false}
          onKeyDown={onKeyDown}
          onInput={(event) => {
            setQuery(event.currentTarget.value);
            setAt(0);
          }}
        />
      </div>
      <div id={listId} class="palette-list" role="listbox" aria-label="Matches" hidden={!found.length}>
        {found.map((choice, i) => {
          const { id, label, hint, terminal, icon: Glyph } = choice;
          return (
            <div key={id} id={`${listId}-${i}`} role="option" aria-selected={i === at} onPointerMove={() => setAt(i)} onClick={(event) => choose(event, choice)}>
              <span class="menu-icon">{terminal ? <StatusIcon terminal={terminal} /> : Glyph && <Glyph aria-hidden="true" />}</span>
              <bdi class="ellipsis">{label}</bdi>
              <span class="menu-hint ellipsis">{hint}</span>
            </div>
          );
        })}
      </div>
      {!found.length && <p class="palette-none muted" role="status">Nothing matches.</p>}
    </Dialog>
  );
}
