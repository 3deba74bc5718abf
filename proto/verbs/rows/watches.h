/* Feeds and queues of events. */
#define WATCH_PHASE "\"working\" | \"awaiting\" | \"waiting\""
#define WATCH_STATE WATCH_PHASE " | \"limited\" | \"failed\" | \"crashed\" | \"cut-off\""
#define WATCH_AGENT "name?, parentId?, intent?, attention?: Attention, dialog?: Dialog, turn?: int, outcome?: Outcome"
#define WATCH_NAME TEXT("name", REQUIRED, VERB_NAME_MAX, "the watch's name, which the caller chooses")
#define WATCH_SCOPE \
	ARG("ids", ARG_TEXTS, OPTIONAL, 0, 1024, "only these terminals; default: all, later ones too"), \
	ARG("ignoreIds", ARG_TEXTS, OPTIONAL, 0, 1024, "never these terminals"), \
	FLAG("ignoreSelf", "never the terminal that the caller runs in"), \
	DATA("self", OPTIONAL, 128 * KIB, "the caller's `$KAVAL_TERMINAL_ID`", .source = FROM_SELF)
#define WATCH_TIMING \
	ARG("states", ARG_TEXTS, OPTIONAL, 0, 16, "report agents in these states; default: awaiting and waiting", \
	    .shape = WATCH_PHASE), \
	ARG("heldForMs", ARG_INT, OPTIONAL, 0, INT32_MAX, "only once the state has lasted this long; default 0"), \
	POSITIVE("nagMs", OPTIONAL, "report it again at this interval while it lasts; default: never")
#define WATCH_CURSOR OFFSET("after", OPTIONAL, "the last `cursor`, or an event's `seq`; default: start with a snapshot")
#define FEED_RESULT(event) \
	"{events: [" event "], cursor: int, reset: bool, filter: {ids?: [text], ignoreIds: [text]}, warnings?: [text]}"

ROW(VERB_WATCH_CHANGES, verb_watch_feed, "watch_changes", PADI, RIGHT_READ,
    "Wait for changes to terminals. With `reset`, those after the cursor were no longer kept, and a snapshot stands for them. "
    "A Change of kind `terminal` also has the keys of a Record.",
    FEED_RESULT("Change"),
    ARGS(WATCH_CURSOR, WATCH_SCOPE, FLAG("urgency", "also report the changes of `agent_urgency`"), TIMEOUT))

ROW(VERB_WATCH_STATES, verb_watch_feed, "watch_states", PADI, RIGHT_READ,
    "As `watch_changes`, for agents that enter and hold a state.",
    FEED_RESULT("{seq: int, id, kind: \"snapshot\" | \"transition\" | \"nag\", state: " WATCH_STATE ", since: int, at: int, "
                WATCH_AGENT "}"),
    ARGS(WATCH_CURSOR, WATCH_SCOPE, WATCH_TIMING, TIMEOUT))

ROW(VERB_WATCH_OPEN, verb_watch_open, "watch_open", PADI, RIGHT_MANAGE, "Open a named queue of agents' events.",
    "{name, acknowledged: int, reattached: bool, warnings?: [text]}",
    ARGS(WATCH_NAME, WATCH_SCOPE, WATCH_TIMING, ONCE),
    .tool = "Start collecting events about agents, to supervise many and miss nothing; read them with `watch_next`. Open it "
            "before you give them work. The events are `asking` (with the `dialog`), `finished` (with the turn's `outcome`, "
            "after 5 s of silence), `gone` (with a `reason`) and `attention` (a rate limit or a crash). With `states`, "
            "`heldForMs` or `nagMs` they are `snapshot`, `transition` and `nag` instead. Set `ignoreSelf` if you run in a kolu "
            "terminal. The queue outlives this session: the same name and filter return to it; another filter empties it.",
    .example = "--name fleet --states awaiting --heldForMs 2000")

ROW(VERB_WATCH_NEXT, verb_watch_next, "watch_next", PADI, RIGHT_MANAGE, "Wait for a named queue's events.",
    WAIT_RESULT("events: [{seq: int, id, kind: \"asking\" | \"finished\" | \"gone\" | \"attention\" | \"snapshot\" | \"transition\" | \"nag\", "
                "at: int, reason?: \"ended\" | \"parked\" | \"agent-left\", state?: " WATCH_STATE ", "
                "since?: int, " WATCH_AGENT "}], dropped: int, ackAfter: int, "
                "elapsedMs: int", ""),
    ARGS(WATCH_NAME, OFFSET("after", OPTIONAL, "the `ackAfter` of the events that you have dealt with"), TIMEOUT),
    .tool = "Return the events in a `watch_open` queue, waiting if there are none. They come again until you pass "
            "`ackAfter` as `after`. If `dropped` is above 0, some were lost: look at `terminals_list`.",
    .example = "fleet --after 41 --timeoutMs 60000", .waits = true, .only_reads = true)

ROW(VERB_WATCH_CLOSE, verb_watch_close, "watch_close", PADI, RIGHT_MANAGE, "Close a named queue.", "{}",
    ARGS(WATCH_NAME, RETRY),
    .tool = "Delete a `watch_open` queue, with its events.",
    .example = "fleet", .destructive = true)

ROW(VERB_INBOX, verb_attention, "agent_inbox", PADI, RIGHT_READ,
    "List the agents that await a person, oldest first. `others` counts the terminals that only `all` would list.",
    "{agents: [{id, name?, parentId?, intent?, cwd, state, attention: Attention, queued?: int, git~: Git, agent~: Agent, "
    "question~, since: int}], others?: int}",
    ARGS(FLAG("all", "also failures, rate limits, crashes and unseen finishes", .revision = 1)),
    .tool = "List the agents that are blocked until someone answers them, the longest first. Each has its `agent.dialog`, for "
            "agent_answer.",
    .example = "")

ROW(VERB_URGENCY, verb_attention, "agent_urgency", PADI, RIGHT_READ,
    "Sort the terminals that have an agent by how much they need a person.",
    "{awaitingIds: [text], finishedIds: [text], workingIds: [text], lingerIds: [text]}", NO_ARGS)
