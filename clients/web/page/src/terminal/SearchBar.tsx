/** The bar that searches one terminal's screen and history. */
import { ChevronDown, ChevronUp, X } from "lucide-preact";
import type { JSX } from "preact";
import { useLayoutEffect, useMemo, useRef } from "preact/hooks";
import { IconButton } from "../ui/Button";
import type { Emulator } from "./emulator";
import { Finder } from "./finder";
import type { History } from "./history";

export function SearchBar({ emulator, history }: { emulator: Emulator; history: History }): JSX.Element {
  const field = useRef<HTMLInputElement>(null);
  const finder = useMemo(() => new Finder(emulator, history), []);

  useLayoutEffect(() => {
    field.current?.focus();
    return () => finder.dispose();
  }, []);

  const close = (): void => {
    emulator.isSearching.value = false;
    emulator.xterm.focus();
  };

  // Enter searches upwards, as the newest output is usually what is wanted.
  return (
    <div class="search-bar" role="search" onKeyDown={(event) => event.key === "Escape" && close()}>
      <input
        ref={field}
        class="input"
        aria-label="Find in terminal"
        placeholder="Find"
        spellcheck={false}
        onInput={(event) => finder.start(event.currentTarget.value)}
        onKeyDown={(event) => event.key === "Enter" && finder.step(event.shiftKey ? "later" : "earlier")}
      />
      <span class="muted search-count" role="status">{finder.status.value}</span>
      <IconButton icon={ChevronUp} label="Earlier match" onClick={() => finder.step("earlier")} />
      <IconButton icon={ChevronDown} label="Later match" onClick={() => finder.step("later")} />
      <IconButton icon={X} label="Close search" onClick={close} />
      {finder.note.value && <span class="muted search-note" role="status">{finder.note.value}</span>}
    </div>
  );
}
