/* Reading screens and history. */
ROW(VERB_SNAPSHOT, verb_snapshot, "screen_snapshot", PADI, RIGHT_READ,
    "Read the screen, and the last 10,000 lines of history. `truncated` says that there are more.",
    "{id, text, lines: int, cols: int, rows: int, cursor: {x: int, y: int}, offset: int, hash, truncated?: bool, "
    "outputLost?: bool}",
    ARGS(TERMINAL, POSITIVE("tail", OPTIONAL, "only the last lines"), FLAG("viewport", "only the visible rows"),
         FLAG("ansi", "keep colours"), FLAG("join", "join soft wraps")))

ROW(VERB_SCROLLBACK, verb_scrollback, "screen_scrollback", PADI, RIGHT_READ,
    "Read the rows above the screen, with colours. Without `from`, those are of the last 10,000 lines, and `truncated` says "
    "that there are more. With it they come in pages, oldest first. While an answer has "
    "`next`, call again with that as `from`, and with its `to`.",
    "{id, text, lines: int, truncated?: bool, next?: int, to?: int, outputLost?: bool}",
    ARGS(TERMINAL, POSITIVE("lines", OPTIONAL, "only those nearest the screen; with `from`, the page in which they start"),
         OFFSET("from", OPTIONAL, "the number of the first logical line; 0 for the oldest"),
         OFFSET("to", OPTIONAL, "the number of the first line to leave out")))

ROW(VERB_LINES, verb_screen_lines, "screen_lines", PADI, RIGHT_READ,
    "Read logical lines of the history and the screen by number, with colours, for a view that scrolls both ways. They are "
    "numbered from `topLine` without a gap, and those from `screenLine` on may still change. `exhausted` says that there are "
    "no more in that direction, and `outputLost` that there were.",
    "{id, lines: [text], topLine: int, screenLine: int, exhausted: bool, outputLost?: bool}",
    ARGS(TERMINAL, POSITIVE("max", REQUIRED, "the most lines to return; fewer if they exceed about 256 KiB"),
         OFFSET("from", OPTIONAL, "the first lines from this number on; default 0"),
         OFFSET("before", OPTIONAL, "instead, the last lines before this number")))

ROW(VERB_OUTPUT, verb_screen_output, "screen_output", PADI, RIGHT_READ,
    "Read about a megabyte of raw output, in any state of the terminal. `offset` is that of the first byte, which is past "
    "`since` if some are gone. `end` is that of all the output so far.",
    "{id, offset: int, data: bytes, end: int, active: bool, cols: int, rows: int, "
    "times?: [{offset: int, at: int, cols: int, rows: int}], outputLost?: bool}",
    ARGS(TERMINAL, OFFSET("since", OPTIONAL, "where to start; default 0"),
         FLAG("wait", "if there is no output past that yet, wait for some or for the terminal's end"),
         FLAG("times", "say when the bytes from each of some offsets on came, and at what size")))

#define MAX_BYTES(most) ARG("maxBytes", ARG_INT, OPTIONAL, KIB, most, "default: 48 KiB" OR_WHAT_FITS)
#define PLAIN_TEXT FLAG("plain", "do not mark faint text")

ROW(VERB_TEXT, verb_screen_text, "screen_text", PADI, RIGHT_READ, "Read the newest text, up to a size.",
    "{id, value, lines: int, truncated: bool, topLine: int, epoch: int, offset: int, hash, outputLost?: bool}",
    ARGS(TERMINAL, POSITIVE("tail", OPTIONAL, "only the last lines"), MAX_BYTES(MIB), PLAIN_TEXT),
    .tool = "Read a terminal's history and then its screen, a line for each row; `tail` is usually all you need. Text "
            "between <dim> and </dim> in an input box is a placeholder, which nobody has typed. `hash` is for "
            "lifecycle_sendInput's `ifScreen`.",
    .example = "build --tail 40")

ROW(VERB_HISTORY, verb_screen_history, "screen_history", PADI, RIGHT_READ, "Read the history, a page at a time.",
    "{id, kind: \"chunk\" | \"stale\", chunk?, lines?: int, truncated?: bool, topLine?: int, epoch?: int, exhausted?: bool, "
    "outputLost?: bool}",
    ARGS(TERMINAL, POSITIVE("max", REQUIRED, "the most rows to return"),
         OFFSET("before", OPTIONAL, "the `topLine` of the last page; default: the top of the screen"),
         OFFSET("epoch", OPTIONAL, "the `epoch` of the last page"), MAX_BYTES(MIB), PLAIN_TEXT,
         FLAG("ansi", "keep colours, as escape sequences")),
    .tool = "Page backwards through what has scrolled off a terminal's screen: pass a page's `topLine` as `before`, "
            "and its `epoch`, until `exhausted`. `outputLost` says that lines are gone for good. After kind `stale`, "
            "begin again.",
    .example = "build --max 200")

ROW(VERB_CELLS, verb_screen_cells, "screen_cells", PADI, RIGHT_READ, "Read a screen with its styles, to draw it.",
    "{id, offset: int, cols: int, rows: int, cursor?: {x: int, y: int}, cells: [[[any]]]}",
    ARGS(TERMINAL, ARG("lines", ARG_INT, OPTIONAL, 1, 200, "the last lines; default: the visible screen")))

ROW(VERB_AWAIT_OUTPUT, verb_screen_await, "screen_await", PADI, RIGHT_READ,
    "Wait for output past an offset, or until the terminal is not running. It also ends the connection's earlier such call.",
    "{}", ARGS(TERMINAL, OFFSET("offset", REQUIRED, "what has been seen")))

ROW(VERB_GREP, verb_grep, "screen_grep", PADI, RIGHT_READ, "Search the history, screens and turns of terminals.",
    "{matches: [{id, name?, line?: int, text, topLine: int, turn?: int, part?: \"prompt\" | \"reply\"}], truncated: bool, searched: int, "
    "unread?: [{id, message}], outputLost?: bool, lostIn?: [text]}",
    ARGS(DATA("pattern", REQUIRED, VERB_PATTERN_MAX, "a PCRE2 regular expression"),
         STRINGS("ids", OPTIONAL, "the terminals, by name or id prefix; default: all"),
         FLAG("ignoreCase", "ignore letter case"),
         ARG("max", ARG_INT, OPTIONAL, 1, 100000, "the most matches to return; default: 200"),
         ARG("skip", ARG_INT, OPTIONAL, 0, 100000, "leave out this many matches first"),
         OFFSET("from", OPTIONAL, "only lines from this number on; matches then have no `line`", WIRE_ONLY),
         OFFSET("before", OPTIONAL, "only lines before this number, newest first; matches then have no `line`", WIRE_ONLY),
         MAX_BYTES(128 * MIB)),
    .tool = "Search the history, screens, prompts and replies of all terminals, and return the lines that match a regular "
            "expression. If `truncated`, call again with `skip`. `lostIn` names terminals whose oldest history is gone. To "
            "read around a match, give agent_turns its `turn`, or else screen_history its `topLine` plus 10 as `before`.",
    .example = "--pattern 'error|FAILED' --ignoreCase")

#undef MAX_BYTES
#undef PLAIN_TEXT
