/* Waiting for a terminal. */
#define SETTLED(...) POSITIVE("settledMs", OPTIONAL, "also wait for this long a silence", __VA_ARGS__)
#define SCREEN_TAIL \
	POSITIVE("screenTail", OPTIONAL, "return this many last lines as `screen`"), \
	FLAG("uncut", "return those even if they are over 48 KiB", WIRE_ONLY)
#define SCREEN ", screen?, truncated?: bool"

ROW(VERB_WAIT_IDLE, verb_wait, "wait_outputSettled", PADI, RIGHT_READ, "Wait until there has been no output for a time.",
    WAIT_RESULT("fired: \"idle\", elapsedMs: int" SCREEN, ""),
    ARGS(TERMINAL, POSITIVE("idleMs", REQUIRED, "the silence"), SETTLED(WIRE_ONLY), SCREEN_TAIL, TIMEOUT),
    .tool = "Wait until a terminal has printed nothing for `idleMs`, as when a screen has finished drawing. Silence "
            "does not mean that work is done: see wait_agentState and lifecycle_exec.",
    .example = "build --idleMs 500 --screenTail 20", .waits = true)

ROW(VERB_WAIT_AGENT, verb_wait, "wait_agentState", PADI, RIGHT_READ, "Wait for an agent to be in one of some states.",
    WAIT_RESULT("fired: \"agent\", elapsedMs: int, agent: Agent" SCREEN, ""),
    ARGS(TERMINAL, ARG("until", ARG_TEXTS, REQUIRED, 0, 16, "any of these states",
             .shape = "\"working\" | \"awaiting\" | \"waiting\""),
         SETTLED(), SCREEN_TAIL, TIMEOUT),
    .tool = "Wait until a terminal's agent is `working`, `awaiting` (blocked on a person) or `waiting` (its turn and "
            "its queue are done); at once if already so, and never without an agent. To learn when it needs you, give "
            "both of the last two. Just after Enter it may still be waiting from before: give `settledMs`.",
    .example = "worker --until awaiting --until waiting --settledMs 2000 --screenTail 40", .waits = true)

ROW(VERB_WAIT_MATCH, verb_wait, "wait_outputMatch", PADI, RIGHT_READ, "Wait for output that matches.",
    WAIT_RESULT("fired: \"match\", elapsedMs: int, matchedLine" SCREEN, ", outputLost?: bool"),
    ARGS(TERMINAL, DATA("pattern", REQUIRED, VERB_PATTERN_MAX, "a PCRE2 regular expression"),
         OFFSET("since", OPTIONAL, "an output offset; default: now", .source = FROM_OFFSET), SETTLED(), SCREEN_TAIL,
         TIMEOUT),
    .tool = "Wait for new output that matches a regular expression. Pass lifecycle_sendInput's `offset` as `since`, "
            "and nothing is missed. The echo of what you typed is output too.",
    .example = "build --pattern 'passed|failed'", .waits = true)

ROW(VERB_WAIT_EXIT, verb_wait, "wait_exit", PADI, RIGHT_READ, "Wait for the root process to end.",
    WAIT_RESULT("fired: \"exit\", elapsedMs: int, exit: Exit" SCREEN, ""), ARGS(TERMINAL, SCREEN_TAIL, TIMEOUT),
    .tool = "Wait until a terminal's own process, usually its shell, ends, and get its exit code or signal. For a "
            "command use lifecycle_exec.",
    .example = "build", .waits = true)

#undef SETTLED
#undef SCREEN_TAIL
#undef SCREEN
