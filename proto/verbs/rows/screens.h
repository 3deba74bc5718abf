/* Reading screens and history. */
/* clang-format off */
ROW(VERB_SNAPSHOT, verb_read_screen, "screen_snapshot", PADI, RIGHT_READ, "Read the history and the screen.",
    "{id, text, lines: int, cols: int, rows: int, cursor: {x: int, y: int}, offset: int, hash}",
    ARGS(TERMINAL, POSITIVE("tail", OPTIONAL, "only the last lines"), FLAG("viewport", "only the visible rows"),
         FLAG("ansi", "keep colours"), FLAG("join", "join soft wraps")))

ROW(VERB_SCROLLBACK, verb_read_screen, "screen_scrollback", PADI, RIGHT_READ,
    "Read the rows above the screen, with colours.", "{id, text, lines: int}",
    ARGS(TERMINAL, POSITIVE("lines", OPTIONAL, "only those nearest the screen")))
