/** One terminal, filling its parent element: live if it is active, or else its saved screen and history. */
import { effect } from "@preact/signals";
import { ArrowDownToLine, ArrowUpToLine, Loader, Maximize2, Plug, Sun } from "lucide-preact";
import type { JSX } from "preact";
import { useEffect, useLayoutEffect, useRef, useState } from "preact/hooks";
import { isTouch } from "../lib/device";
import { wakeTerminal } from "../state/actions";
import { focusedId, focusRequest, rememberFocus } from "../state/focus";
import type { Host, HostedTerminal } from "../state/host";
import { type Terminal, titleOf } from "../state/terminal";
import { Button, IconButton } from "../ui/Button";
import { Emulator } from "./emulator";
import { linkFiles } from "./file-links";
import { History } from "./history";
import { END, type Place, START } from "./line-index";
import { SearchBar } from "./SearchBar";
import { handlePasteAndDrop } from "./upload";
import { Viewer } from "./viewer";
import "./terminal.css";

/** The last focus request that any pane has handled, so that a pane that is mounted again does not steal the focus. */
let handledRequest: unknown;

function attachViewer(host: Host, terminal: Terminal, emulator: Emulator, element: HTMLElement): Viewer {
  const isFocusRequested = focusRequest.peek()?.id === terminal.id && focusRequest.peek() !== handledRequest;
  const viewer = new Viewer(emulator, host.alias, terminal.id, isFocusRequested || !terminal.viewers);
  handlePasteAndDrop(host, emulator, element);
  // Only padi's connection is probed. If that had died, the viewer's connection has too, so reconnect when padi is back.
  let wasDown = false;
  const stop = host.padi.health.subscribe(({ state }) => {
    if (wasDown && state === "up" && ["live", "lost"].includes(viewer.state.peek())) viewer.reconnect();
    wasDown = state === "down";
  });
  emulator.abortSignal.addEventListener("abort", stop);
  return viewer;
}

function handleFocusRequests(id: string, emulator: Emulator, viewer: Viewer | undefined): () => void {
  return effect(() => {
    if (focusRequest.value?.id !== id || focusRequest.value === handledRequest) return;
    handledRequest = focusRequest.value;
    viewer?.offerSize(true);
    emulator.focusSoon();
  });
}

function describeEnd({ state, exit, restoreTarget }: Terminal): string {
  const what = { sleeping: "Asleep", parked: "Cut off, as by a reboot", active: "", exited: "Exited" }[state];
  const how = exit?.signal ? ` by signal ${exit.signal}` : exit?.code ? ` with status ${exit.code}` : "";
  return `${what}${state === "exited" ? how : ""}.${restoreTarget ? ` Waking it ${restoreTarget.agent ? `resumes ${restoreTarget.agent}` : `runs ${restoreTarget.command}`}.` : ""}`;
}

function Notice({ host, terminal, emulator, viewer }: HostedTerminal & { emulator: Emulator; viewer?: Viewer }): JSX.Element | null {
  const state = viewer?.state.value;
  const { cols, rows } = emulator.xterm;
  const hasOtherSize = viewer?.showsPictures.value && (terminal.cols !== cols || terminal.rows !== rows);
  // The viewer that set the size may have left.
  useEffect(() => void (hasOtherSize && viewer.offerSize()), [hasOtherSize, terminal.viewers]);

  if (!viewer) {
    return (
      <div class="pane-notice">
        {describeEnd(terminal)}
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
  return !hasOtherSize ? null : (
    <div class="pane-notice pane-notice-late">
      {terminal.cols}×{terminal.rows}, for another window.
      <Button icon={Maximize2} onClick={() => viewer.offerSize(true)}>Fit here</Button>
    </div>
  );
}

function HistoryButtons({ history }: { history: History }): JSX.Element {
  // The buttons never take the focus, which would close a soft keyboard.
  return (
    <div class="history-buttons" onMouseDown={(event) => event.preventDefault()}>
      <IconButton icon={ArrowUpToLine} label="Start of history" onClick={() => history.jump(START)} />
      <IconButton icon={ArrowDownToLine} label="Latest output" onClick={() => history.jump(END)} />
    </div>
  );
}

/** Where the user was reading when a pane was replaced, as it is when its terminal exits. */
type LastPlace = { current: { id: string; place: Place } | undefined };

function Pane({ host, terminal, lastPlace }: HostedTerminal & { lastPlace: LastPlace }): JSX.Element {
  const { id } = terminal;
  const screen = useRef<HTMLDivElement>(null);
  const [parts, setParts] = useState<{ emulator: Emulator; history: History; viewer?: Viewer }>();

  useLayoutEffect(() => {
    const emulator = new Emulator(screen.current!, id);
    const viewer = terminal.state === "active" ? attachViewer(host, terminal, emulator, screen.current!) : undefined;
    const history = new History({ host, id }, emulator, screen.current!, viewer !== undefined);
    const rememberPlace = (): void => void (lastPlace.current = { id, place: history.place() });
    const undo = [handleFocusRequests(id, emulator, viewer), rememberPlace, () => emulator.dispose()];
    if (!viewer) void history.goTo(lastPlace.current?.id === id ? lastPlace.current.place : END);
    linkFiles(emulator.xterm, host, id);
    setParts({ emulator, history, viewer });
    // A wake replaces the pane, and the new pane takes over the keyboard.
    if (viewer && focusedId.peek() === id && document.activeElement === document.body && !isTouch.peek()) emulator.xterm.focus();
    return () => undo.forEach((each) => each());
  }, []);
  useEffect(() => parts?.emulator.xterm.textarea?.setAttribute("aria-label", `Terminal ${titleOf(terminal)}`));

  const isScrolledBack = parts?.history.isScrolledBack.value;
  const isSearching = parts?.emulator.isSearching.value;
  const reading = isScrolledBack || isSearching ? "pane-reading" : "";

  return (
    <div class={`pane pane-${terminal.state} ${reading}`} data-terminal={id} onFocusIn={() => rememberFocus(host, id)}>
      <div ref={screen} class="pane-screen" />
      {isSearching && <SearchBar {...parts} />}
      {isScrolledBack && <HistoryButtons history={parts.history} />}
      {parts && <Notice host={host} terminal={terminal} {...parts} />}
    </div>
  );
}

export function TerminalPane(props: HostedTerminal): JSX.Element {
  const { id, pid, state } = props.terminal;
  const lastPlace = useRef<LastPlace["current"]>(undefined);
  return <Pane key={`${id} ${pid} ${state}`} lastPlace={lastPlace} {...props} />;
}
