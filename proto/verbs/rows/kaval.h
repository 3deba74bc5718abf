/* The rows that kaval serves. Each handler is a function of kaval's. */
ROW(VERB_PTY_SUBSCRIBE, subscription_add, "pty_subscribe", KAVAL, RIGHT_READ,
    "Get a `terminal` notification for each terminal, and again when one starts or ends: a Pty, with a read-only "
    "descriptor of its store. The answer comes once the list is complete. `stirred` `{ids}` names those that have reported "
    "a title, a directory, a mark or a status, or have output after a second of silence. `backlog` `{id}` names one "
    "for which `pty_keep` holds 256 KiB or more.", "{}", NO_ARGS)

ROW(VERB_PTY_SPAWN, spawn_request, "pty_spawn", KAVAL, RIGHT_MANAGE, "Start a program on a PTY, unless that id exists.",
    "Pty",
    ARGS(PTY(REQUIRED), STRINGS("argv", REQUIRED, "found by the PATH in env"), STRINGS("env", REQUIRED, "`NAME=VALUE`"),
         PATH("cwd", REQUIRED, "absolute"), SIZE(REQUIRED),
         DATA("prelude", OPTIONAL, VERB_INPUT_MAX, "put on the screen first; no part of the output"),
         OFFSET("preludeSettled", OPTIONAL, "how many of its first bytes are lines that the log has already"),
         DATA("preludeImage", OPTIONAL, MIB, "a saved screen, drawn after that"),
         TEXT("preludeNotice", OPTIONAL, 64 * KIB, "a last line"),
         OFFSET("offset", OPTIONAL, "of the first byte of output; default 0"),
         OFFSET("line", OPTIONAL, "the number of the first line after the settled ones; default 0"),
         FLAG("followsGap", "some lines are missing between the settled ones and that"),
         OFFSET("clearedLine", OPTIONAL, "the number of the first line that has not been erased; default 0"),
         FLAG("keep", "as after a `pty_keep` of that offset and line, with `pace`"),
         STRINGS("ttyVariables", OPTIONAL, "the names of further variables, which are set to the path of the new terminal"),
         POSITIVE("callerPid", OPTIONAL, "the process whose priority and limits the program gets"),
         POSITIVE("hiddenArgument", OPTIONAL, "the index in argv of a file to open, and to name by its descriptor"),
         TEXT("resumeToken", OPTIONAL, 24, "kept in the screen store, for whoever checks the program's OSC 7577 reports"),
         FLAG("jobControl", "let SIGTSTP stop the program, as it would under a shell"),
         PTY_SETUP))

ROW(VERB_PTY_WRITE, verb_write, "pty_write", KAVAL, RIGHT_INPUT, "Queue input from a script, whole or not at all.",
    "{offset: int}", ARGS(PTY(REQUIRED), DATA("data", REQUIRED, VERB_INPUT_MAX + KIB, "the bytes"), ONCE))

ROW(VERB_PTY_WRITE_IF, verb_write, "pty_writeIf", KAVAL, RIGHT_INPUT,
    "As `pty_write`, if each condition holds. Checking and queueing are one step. "
    "Kind `screen-changed` is for the hash, and `changed` for the others, for unread output or a half-drawn screen.", "{offset: int}",
    ARGS(PTY(REQUIRED), DATA("data", REQUIRED, VERB_INPUT_MAX + KIB, "the bytes"),
         TEXT("screen", OPTIONAL, 16, "the screen's hash"), OFFSET("offset", OPTIONAL, "the output so far"),
         OFFSET("humanKeys", OPTIONAL, "the store's count of input from people"),
         FLAG("hold", "note in the store that this sender's Enter is to follow"),
         FLAG("ownTurn", "note in the store that this sender begins a turn of its own"), ONCE))

ROW(VERB_PTY_WRITE_ADVICE, verb_write, "pty_writeAdvice", KAVAL, RIGHT_INPUT,
    "As `pty_writeIf`, and refused with kind `hidden` while the PTY reads a line with echo off, as for a password.",
    "{offset: int}",
    ARGS(PTY(REQUIRED), DATA("data", REQUIRED, VERB_KEYS_MAX, "the bytes"), TEXT("screen", REQUIRED, 16, "the screen's hash"),
         OFFSET("humanKeys", REQUIRED, "the store's count of input from people"), ONCE))

ROW(VERB_PTY_UNREAD, verb_unread, "pty_unread", KAVAL, RIGHT_READ,
    "Count the input that the program could read now, and say whether it reads a line with echo off.",
    "{bytes: int, hidden: bool}", ARGS(PTY(REQUIRED)))

ROW(VERB_PTY_RESIZE, verb_resize, "pty_resize", KAVAL, RIGHT_MANAGE, "Resize the PTY and the screen.", "{}",
    ARGS(PTY(REQUIRED), SIZE(REQUIRED)))

ROW(VERB_PTY_SYNC, verb_sync, "pty_sync", KAVAL, RIGHT_READ,
    "Bring the store up to date with the PTY; if output is slow to draw, as far as 250 ms allow. Without an id, publish "
    "what every terminal has drawn.", "{}",
    ARGS(PTY(OPTIONAL)))

ROW(VERB_PTY_AWAIT, verb_await, "pty_await", KAVAL, RIGHT_READ, "Wait for output past an offset, or the end.", "{}",
    ARGS(PTY(REQUIRED), OFFSET("offset", REQUIRED, "what has been seen")))

ROW(VERB_PTY_KEEP, verb_keep, "pty_keep", KAVAL, RIGHT_MANAGE,
    "Say what the store must keep beyond the usual, up to 16 MiB of each kind. It replaces the last such call.", "{}",
    ARGS(PTY(REQUIRED), OFFSET("offset", OPTIONAL, "keep the output from here on"),
         OFFSET("line", OPTIONAL, "keep the history from this line on"),
         FLAG("pace", "while over 6 MiB are kept, slow the program down, for at most 10 s after each call")))

ROW(VERB_PTY_AWAIT_INPUT, verb_await_input, "pty_awaitInput", KAVAL, RIGHT_READ,
    "Wait until a person or a script types, or for the end.", "{}",
    ARGS(PTY(REQUIRED), OFFSET("inputs", REQUIRED, "the store's two counts, summed, as they have been seen")))

ROW(VERB_PTY_HOLD, verb_hold, "pty_hold", KAVAL, RIGHT_MANAGE,
    "Hold what viewers type from now on. Refused with kind `changed` if there has been other input, or some is unread.", "{}",
    ARGS(PTY(REQUIRED), OFFSET("inputs", REQUIRED, "as for `pty_awaitInput`"),
         POSITIVE("limitMs", REQUIRED, "after this it ends by itself"),
         FLAG("respawn", "the terminal will end and be spawned again; its viewers go on to the new one")))

ROW(VERB_PTY_UNHOLD, verb_unhold, "pty_unhold", KAVAL, RIGHT_MANAGE, "End a hold, and type what it has held.",
    "{dropped: bytes}", ARGS(PTY(REQUIRED), FLAG("drop", "return the keys instead")))

ROW(VERB_PTY_DETACH, verb_detach, "pty_detach", KAVAL, RIGHT_MANAGE, "Detach every viewer.", "{viewers: int}",
    ARGS(PTY(REQUIRED)))

ROW(VERB_PTY_CONTINUE, verb_continue, "pty_continue", KAVAL, RIGHT_INPUT, "Continue a root process that is stopped.", "{}",
    ARGS(PTY(REQUIRED)))

ROW(VERB_PTY_RELEASE, verb_release, "pty_release", KAVAL, RIGHT_MANAGE, "Close a terminal that has ended.", "{}",
    ARGS(PTY(REQUIRED)))

ROW(VERB_VIEW_ATTACH, verb_view_attach, "view_attach", KAVAL, RIGHT_READ,
    "Make this connection a viewer. It then gets `output` notifications, each an Output, "
    "and at last `exited` `{exit}` or `detached` `{evicted?}`. An `output` without an offset is a clipped picture. "
    "The answer says how much of this token's input has been taken.",
    "{typed: int, unconfirmed?: bool}",
    ARGS(PTY(REQUIRED), POSITIVE("cols", REQUIRED, "the viewer's width"),
         POSITIVE("rows", REQUIRED, "the viewer's height"),
         FLAG("takeSize", "resize the terminal to the viewer; unless that is a mirror, also continue a stopped root process"),
         FLAG("exclusive", "refuse if there is another viewer"),
         FLAG("mirror", "for an emulator that starts afresh at each repaint: one follows each change of size and has all "
                        "the history, and a flood is shown as ten pictures a second"),
         OFFSET("offset", OPTIONAL, "from the last `output`: go on from there if possible"),
         OFFSET("lines", OPTIONAL, "from the last `output`: history that a repaint can leave out"),
         OFFSET("maxLines", OPTIONAL, "the most history for the first repaint"),
         FLAG("keepsScrollback", "send a repaint in place of output that erases the history, or that prints it again"),
         FLAG("nested", "the viewer runs in a kolu terminal: refuse, with kind `loop`, if a viewer runs in this one"),
         ARG("within", ARG_ID, OPTIONAL, 0, 0, "that terminal, by `$KAVAL_TERMINAL_ID`"),
         FLAG("suspends", "end with `suspended` if the root process stops"),
         ARG("cursorRow", ARG_INT, OPTIONAL, 0, SCREEN_ROWS_MAX, "after `suspended`: move the cursor down to this row"),
         FLAG("answersPings", "it answers a `ping` notification with `view_pong`"),
         FLAG("switches", "it follows a `switch` notification `{to?, host?, readOnly?}`"),
         FLAG("changesHost", "also one that names a host"),
         OFFSET("typed", OPTIONAL, "from the last `output`"), ONCE))

ROW(VERB_VIEW_INPUT, verb_view_input, "view_input", KAVAL, RIGHT_INPUT, "Type. The typist's size becomes the terminal's.",
    "{}", ARGS(DATA("data", REQUIRED, VERB_VIEW_WINDOW, "the bytes")))

ROW(VERB_VIEW_RESIZE, verb_view_resize, "view_resize", KAVAL, RIGHT_READ,
    "Say that the viewer's window has changed. Unless a repaint follows, an `output` with `cursorRow` does.", "{}",
    ARGS(POSITIVE("cols", REQUIRED, "width"), POSITIVE("rows", REQUIRED, "height"),
         FLAG("takeSize", "resize the terminal to it, even if another viewer has typed since")))

ROW(VERB_VIEW_FACTS, verb_view_facts, "view_facts", KAVAL, RIGHT_INPUT, "Describe the viewer's real terminal.", "{}",
    ARGS(FACTS(REQUIRED)))

ROW(VERB_VIEW_DETACH, verb_view_detach, "view_detach", KAVAL, RIGHT_READ,
    "Stop being a viewer, so that this connection can attach again. By the answer, all earlier input has been taken.", "{}",
    NO_ARGS)

ROW(VERB_VIEW_PONG, verb_view_pong, "view_pong", KAVAL, RIGHT_READ, "Say that the viewer's real terminal has answered a query.",
    "{}", NO_ARGS)

ROW(VERB_VIEW_EVICT, verb_view_evict, "view_evict", KAVAL, RIGHT_MANAGE,
    "Ping the windows that can type into a terminal, and detach them if none answers within 2 s. The answer counts what is "
    "left. It fails if the terminal exits meanwhile.", "{windows: int, viewers: int}", ARGS(PTY(REQUIRED)))

ROW(VERB_VIEW_SWITCH, verb_view_switch, "view_switch", KAVAL, RIGHT_INPUT,
    "From inside a terminal, have the typist's window show another, if it can.", "{switched: bool}",
    ARGS(PTY(REQUIRED), POSITIVE("session", REQUIRED, "the caller's session, which must be the terminal's"),
         ARG("to", ARG_ID, OPTIONAL, 0, 0, "the other terminal; default: the fleet view"),
         TEXT("host", OPTIONAL, 255, "its host; default: this one"), FLAG("readOnly", "send it no keys")))
