/** The bar that searches one terminal's screen and history. */
import { SearchAddon } from "@xterm/addon-search";
import { ChevronDown, ChevronUp, X } from "lucide-preact";
import type { JSX } from "preact";
import { useLayoutEffect, useMemo, useRef, useState } from "preact/hooks";
import { theme } from "../state/preferences";
import { IconButton } from "../ui/Button";
import type { Emulator } from "./emulator";

const MATCH_COLOURS = { dark: ["#4a3c1c", "#8a5f14"], light: ["#fdeed0", "#f5c06a"] } as const;

export function SearchBar({ emulator: { xterm, isSearching } }: { emulator: Emulator }): JSX.Element {
  const field = useRef<HTMLInputElement>(null);
  const addon = useMemo(() => new SearchAddon(), []);
  const [matchCount, setMatchCount] = useState("");

  useLayoutEffect(() => {
    xterm.loadAddon(addon);
    addon.onDidChangeResults(({ resultIndex, resultCount }) => {
      setMatchCount(!resultCount ? "No match" : resultIndex < 0 ? `${resultCount}+` : `${resultIndex + 1} of ${resultCount}`);
    });
    field.current?.focus();
    return () => addon.dispose();
  }, []);

  // Enter searches upwards, as the newest output is usually what is wanted.
  const find = (direction: "findPrevious" | "findNext"): void => {
    const text = field.current?.value ?? "";
    const [match, active] = MATCH_COLOURS[theme.peek()];
    const decorations = {
      ...{ matchBackground: match, matchOverviewRuler: match },
      ...{ activeMatchBackground: active, activeMatchColorOverviewRuler: active },
    };
    addon[direction](text, { decorations, caseSensitive: text !== text.toLowerCase() });
    if (!text) setMatchCount("");
  };
  const close = (): void => {
    isSearching.value = false;
    xterm.focus();
  };

  return (
    <div class="search-bar" role="search" onKeyDown={(event) => event.key === "Escape" && close()}>
      <input
        ref={field}
        class="input"
        aria-label="Find in terminal"
        placeholder="Find"
        spellcheck={false}
        onInput={() => find("findPrevious")}
        onKeyDown={(event) => event.key === "Enter" && find(event.shiftKey ? "findNext" : "findPrevious")}
      />
      <span class="muted search-count" role="status">{matchCount}</span>
      <IconButton icon={ChevronUp} label="Earlier match" onClick={() => find("findPrevious")} />
      <IconButton icon={ChevronDown} label="Later match" onClick={() => find("findNext")} />
      <IconButton icon={X} label="Close search" onClick={close} />
    </div>
  );
}
