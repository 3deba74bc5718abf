/* Making, describing, changing and ending terminals. */
ROW(VERB_LIST, verb_list, "terminals_list", PADI, RIGHT_READ, "List the terminals, by id.",
    "{terminals: [Record | {id, name?, state, agent?, foreground?, attention?, dir}]}",
    ARGS(FLAG("all", "include those that have exited"),
         FLAG("brief", "look for no new ports; as a tool, give only a few fields"),
         FLAG("short", "give only a few fields; `state` is then the agent's, if there is one", WIRE_ONLY)),
    .tool = "List every terminal with its id, name, directory, git branch, pull request, ports, its agent's state, and "
            "`attention` if it needs someone. Start here, with `brief`, to find the id that other tools take.",
    .example = "")

ROW(VERB_LIST_CHANGES, verb_list_changes, "terminals_changes", PADI, RIGHT_READ,
    "Wait for the listing to change, and get the Records that have. With `reset` they are all that there are. `at` is padi's "
    "clock. Unlike `watch_changes` it may pass over a state, and writes nothing to disk.",
    "{cursor: int, reset: bool, at: int, terminals: [Record], removed: [text]}",
    ARGS(OFFSET("after", OPTIONAL, "the last `cursor`"), TIMEOUT))

ROW(VERB_GET, verb_get, "terminals_get", PADI, RIGHT_READ, "Describe one terminal.", "Record", ARGS(TERMINAL))

ROW(VERB_RENAME, verb_rename, "terminals_rename", PADI, RIGHT_MANAGE, "Name a terminal.", "{id, name}",
    ARGS(TERMINAL, NAME(REQUIRED)))

ROW(VERB_SET_INTERFACE, verb_set_interface, "terminals_setInterface", PADI, RIGHT_MANAGE,
    "Replace those of a terminal's fields for user interfaces that are given.", "{id}",
    ARGS(TERMINAL, INTERFACE, FLAG("seen", "a person is looking at it: set `seenAt` to now")))

ROW(VERB_RESIZE, verb_resize, "terminals_resize", PADI, RIGHT_MANAGE, "Set a terminal's size.",
    "{id, cols: int, rows: int}", ARGS(TERMINAL, SIZE(REQUIRED)))

ROW(VERB_DETACH, verb_detach, "terminals_detach", PADI, RIGHT_MANAGE, "Detach every viewer.", "{id, viewers: int}",
    ARGS(TERMINAL))

ROW(VERB_CREATE, verb_create, "lifecycle_create", PADI, RIGHT_MANAGE, "Start a terminal.",
    "{id, pid: int, parentId?, worktree?: {path, branch}, base?: {ref, sha, isUpstream: bool, "
    "commitsLeftOut: [{ref, count~: int}], filesLeftOut~: int, summary}, ran?, pending?, failed?, ticket?: int, warning?}",
    ARGS(MAP("placement", REQUIRED, "`{\"kind\":\"toplevel\"}`, or a split of another terminal",
             .shape = "{kind: \"toplevel\"} | {kind: \"child-of\", parentId}"),
         ARG("id", ARG_ID, OPTIONAL, 0, 0, "chosen by the caller, so that a retry starts nothing twice",
             .source = FROM_NEW_ID),
         PATH("cwd", OPTIONAL, "an absolute or ~/ path to start in; default: home"),
         PATH("pwd", OPTIONAL, "another path to `cwd`, through symbolic links, for `$PWD`", WIRE_ONLY),
         PATH("repo", OPTIONAL, "an absolute or ~/ path in the repository to make the worktree of"),
         TEXT("worktree", OPTIONAL, 200, "make this branch, or check out a remote's of that name, in a new git worktree, and start there; needs repo"),
         TEXT("base", OPTIONAL, 1024, "what the worktree's branch starts from; default: origin's default branch"),
         TEXT("run", OPTIONAL, MIB, "a shell command line, run at the first prompt as if typed"),
         DATA("prompt", OPTIONAL, VERB_INPUT_MAX, "queue this for the agent that `run` starts", .revision = 1),
         FLAG("restart", "run the command again at each wake and restore, as for a dev server", .revision = 1),
         STRINGS("argv", OPTIONAL, "as run, but in words", WIRE_ONLY),
         FLAG("noShell", "argv is the root process", WIRE_ONLY),
         FLAG("transparent", "for `kolu run`: as noShell, with nearly all of callerEnv", WIRE_ONLY),
         FLAG("tmux", "put the tmux stand-in on its PATH, so that Claude Code's teammates become terminals", .revision = 1),
         FLAG("pane", "for the tmux stand-in: as transparent, but argv is not saved and nothing is resumed", WIRE_ONLY, .revision = 1),
         NAME(OPTIONAL),
         TEXT("intent", OPTIONAL, 64 * KIB, "what it is for, shown to people"),
         STRINGS("env", OPTIONAL, "`NAME=VALUE`, set and saved", WIRE_ONLY),
         STRINGS("callerEnv", OPTIONAL, "the environment to inherit from; default: padi's", .source = FROM_ENVIRON),
         INTERFACE, SIZE(OPTIONAL), PTY_SETUP),
    .tool = "Start a terminal that runs the user's shell, and lives until it is killed. Give `run` to launch a command "
            "or a coding agent (such as `claude`), and `repo` with `worktree` for a new branch in a checkout of its "
            "own; `base.summary` then says which of your work that lacks. It returns before the command is ready: "
            "agent_ask and lifecycle_exec wait by themselves.",
    .example = "--placement '{\"kind\":\"toplevel\"}' --repo \"$PWD\" --worktree fix-parser --run claude")

ROW(VERB_FIND_RUN, verb_find_run, "lifecycle_findRun", PADI, RIGHT_READ,
    "Find the terminal that `kolu run` should return to. "
    "No other connection finds it by its command while this one is open. "
    "If there is none, `shown` has those that run the command and have a viewer, newest first, "
    "and `claimed` one that another connection has found or made.", "{id?, shown?: [text], claimed?}",
    ARGS(NAME(OPTIONAL), STRINGS("argv", REQUIRED, "the command"), PATH("cwd", REQUIRED, "where it was started"),
         FLAG("tmux", "by its command, find only one that has the tmux stand-in", .revision = 1)))

ROW(VERB_ACKNOWLEDGE, verb_acknowledge, "lifecycle_acknowledge", PADI, RIGHT_MANAGE,
    "Say that a person has seen the terminal's end, so `kolu run` starts afresh.", "{state}", ARGS(TERMINAL))

ROW(VERB_KILL, verb_kill, "lifecycle_kill", PADI, RIGHT_MANAGE,
    "End a terminal's processes, then remove its record.", "{id, pid: int, warning?}", ARGS(TERMINAL),
    .tool = "End everything that runs in a terminal and delete it, with its screen and history. This cannot be undone. "
            "Its worktree, if it has one, stays on disk.",
    .example = "fix-parser", .destructive = true)

ROW(VERB_PIN, verb_pin, "terminals_pin", PADI, RIGHT_MANAGE,
    "Say whether a terminal should exist. A pinned one never expires, and is restored even if it exited.",
    "{id, pinned: bool}", ARGS(TERMINAL, ARG("pinned", ARG_BOOL, REQUIRED, 0, 0, "false unpins")))

ROW(VERB_SLEEP, verb_sleep, "lifecycle_sleep", PADI, RIGHT_MANAGE,
    "End a terminal's processes, and keep its record and its screen.", "Record", ARGS(TERMINAL))

ROW(VERB_WAKE, verb_wake, "lifecycle_wake", PADI, RIGHT_MANAGE,
    "Bring a terminal back, and answer once its agent is ready or has failed.", "Record",
    ARGS(TERMINAL, STRINGS("callerEnv", OPTIONAL, "gives the login's variables, such as DISPLAY; default: padi's")))

ROW(VERB_RESTORE, verb_restore, "lifecycle_restore", PADI, RIGHT_MANAGE,
    "Wake each terminal that is parked, is pinned and has exited, or whose agent was killed.", "{restored: [{terminal: Record, error?}]}",
    ARGS(STRINGS("callerEnv", OPTIONAL, "as for `lifecycle_wake`")))
