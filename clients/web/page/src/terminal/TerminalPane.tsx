/** One terminal, in whatever state, filling its parent. */
import { effect } from "@preact/signals";
import { Loader, Maximize2, Plug, Sun } from "lucide-preact";
import type { JSX } from "preact";
import { useEffect, useLayoutEffect, useRef, useState } from "preact/hooks";
import { wakeTerminal } from "../state/actions";
import { isTouch } from "../state/device";
import { focusedId, noteFocus, summons } from "../state/focus";
import type { Host } from "../state/host";
import { type Terminal, titleOf } from "../state/terminal";
import { Button } from "../ui/Button";
import { messageOf } from "../ui/Toast";
import { Emulator } from "./emulator";
import { linkFiles } from "./file-links";
import { mount } from "./mounted";
import { SearchBar } from "./SearchBar";
import "./terminal.css";
import { takeFiles } from "./upload";
import { Viewer } from "./viewer";

interface Props {
  host: Host;
  terminal: Terminal;
}

const SAVED_LINES = 2000;

/** The last summons that a pane has answered, so that one that is mounted again steals no focus. */
let answered: unknown;

async function showSaved(host: Host, id: string, { xterm, until }: Emulator): Promise<void> {
  xterm.options.disableStdin = true;
  const { text } = await host
    .call("screen_snapshot", { id, ansi: true, join: true, tail: SAVED_LINES })
    .catch((error: unknown) => ({ text: `(${messageOf(error)})` }));
  if (!until.aborted) xterm.write(`\x1b[?25l${text.replaceAll("\n", "\r\n")}`);
}

function join(host: Host, terminal: Terminal, emulator: Emulator, element: HTMLElement): Viewer {
  const isSummoned = summons.peek()?.id === terminal.id && summons.peek() !== answered;
  const viewer = new Viewer(emulator, host.alias, terminal.id, isSummoned || !terminal.viewers);
  takeFiles(host, emulator, element);
  // padi's link is probed, and when it is found dead ours is too.
  let wasDown = false;
  const stop = host.link.health.subscribe(({ state }) => {
    if (wasDown && state === "up" && ["live", "lost"].includes(viewer.state.peek())) viewer.reconnect();
    wasDown = state === "down";
  });
  emulator.until.addEventListener("abort", stop);
  return viewer;
}

function answerSummons(id: string, emulator: Emulator, viewer: Viewer | undefined): () => void {
  return effect(() => {
    if (summons.value?.id !== id || summons.value === answered) return;
    answered = summons.value;
    viewer?.offerSize(true);
    // After any dialog has given the focus back. A soft keyboard waits for a tap.
    if (!isTouch.peek()) setTimeout(() => emulator.until.aborted || emulator.xterm.focus());
  });
}

function endingOf({ state, exit, restoreTarget }: Terminal): string {
  const what = { sleeping: "Asleep", parked: "Cut off, as by a reboot", active: "", exited: "Exited" }[state];
  const how = exit?.signal ? ` by signal ${exit.signal}` : exit?.code ? ` with status ${exit.code}` : "";
  return `${what}${state === "exited" ? how : ""}.${restoreTarget ? ` Waking it resumes ${restoreTarget.agent}.` : ""}`;
}

function Notice({ host, terminal, emulator, viewer }: Props & { emulator: Emulator; viewer?: Viewer }): JSX.Element | null {
  const state = viewer?.state.value;
  const { cols, rows } = emulator.xterm;
  const isForeign = viewer?.showsPictures.value && (terminal.cols !== cols || terminal.rows !== rows);
  // The viewer whose size it has may have left.
  useEffect(() => void (isForeign && viewer.offerSize()), [isForeign, terminal.viewers]);

  if (!viewer) {
    return (
      <div class="pane-notice">
        {endingOf(terminal)}
        <Button tone="primary" icon={Sun} onClick={() => wakeTerminal(host, terminal)}>Wake</Button>
      </div>
    );
  }
  if (state === "detached") {
    return (
      <div class="pane-notice">
        Detached from here. It is still running.
        <Button tone="primary" icon={Plug} onClick={() => viewer.reconnect()}>Attach</Button>
      </div>
    );
  }
  if (state === "lost" || state === "connecting") {
    return (
      <div class="pane-notice pane-notice-late" role="status">
        <Loader class="spin" aria-hidden="true" />{state === "lost" ? "Reconnecting…" : "Connecting…"}
      </div>
    );
  }
  return !isForeign ? null : (
    <div class="pane-notice pane-notice-late">
      {terminal.cols}×{terminal.rows}, for another window.
      <Button icon={Maximize2} onClick={() => viewer.offerSize(true)}>Fit here</Button>
    </div>
  );
}

function Pane({ host, terminal }: Props): JSX.Element {
  const { id } = terminal;
  const screen = useRef<HTMLDivElement>(null);
  const [parts, setParts] = useState<{ emulator: Emulator; viewer?: Viewer }>();

  useLayoutEffect(() => {
    const emulator = new Emulator(screen.current!);
    const viewer = terminal.state === "active" ? join(host, terminal, emulator, screen.current!) : undefined;
    const undo = [mount(id, emulator), answerSummons(id, emulator, viewer), () => emulator.dispose()];
    if (!viewer) void showSaved(host, id, emulator);
    linkFiles(emulator.xterm, host, id);
    setParts({ emulator, viewer });
    // A wake replaces this pane, and its successor takes the keyboard.
    if (viewer && focusedId.peek() === id && document.activeElement === document.body && !isTouch.peek()) emulator.xterm.focus();
    return () => undo.forEach((each) => each());
  }, []);
  useEffect(() => parts?.emulator.xterm.textarea?.setAttribute("aria-label", `Terminal ${titleOf(terminal)}`));

  return (
    <div class={`pane pane-${terminal.state}`} data-terminal={id} onFocusIn={() => noteFocus(host, id)}>
      <div ref={screen} class="pane-screen" />
      {parts?.emulator.isSearching.value && <SearchBar emulator={parts.emulator} />}
      {parts && <Notice host={host} terminal={terminal} {...parts} />}
    </div>
  );
}

export function TerminalPane(props: Props): JSX.Element {
  const { id, pid, state } = props.terminal;
  return <Pane key={`${id} ${pid} ${state}`} {...props} />;
}
