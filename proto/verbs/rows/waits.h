/* Waiting for a terminal. */
#define SETTLED(...) POSITIVE("settledMs", OPTIONAL, "also wait for this long a silence", __VA_ARGS__)
#define SCREEN_TAIL \
	POSITIVE("screenTail", OPTIONAL, "when it is met, return this many of the last lines as `screen`"), \
	FLAG("uncut", "return those even if they are over 48 KiB", WIRE_ONLY)
#define SCREEN ", screen?, truncated?: bool"
#define OUTCOMES " `result` is `met`, with the details under `met`; `timeout`; or `gone` if the terminal ended first. " \
                 "Give `timeoutMs`, as some clients abandon a long call."

ROW(VERB_WAIT_IDLE, verb_wait, "wait_outputSettled", PADI, RIGHT_READ, "Wait until there has been no output for a time.",
    WAIT_RESULT("fired: \"idle\", elapsedMs: int" SCREEN, ""),
    ARGS(TERMINAL, POSITIVE("idleMs", REQUIRED, "the silence"), SETTLED(WIRE_ONLY), SCREEN_TAIL, TIMEOUT),
    .tool = "Wait until a terminal has printed nothing for `idleMs`, counted from now. Use it to let a screen finish "
            "drawing after you have typed. Silence does not mean that work is done: for an agent use wait_agentState, "
            "and for a command lifecycle_exec or wait_outputMatch." OUTCOMES,
    .example = "build --idleMs 500 --screenTail 20", .waits = true)

ROW(VERB_WAIT_AGENT, verb_wait, "wait_agentState", PADI, RIGHT_READ, "Wait for an agent to be in one of some states.",
    WAIT_RESULT("fired: \"agent\", elapsedMs: int, agent: Agent" SCREEN, ""),
    ARGS(TERMINAL, ARG("until", ARG_TEXTS, REQUIRED, 0, 16, "any of these states",
             .shape = "\"working\" | \"awaiting\" | \"waiting\""),
         SETTLED(), SCREEN_TAIL, TIMEOUT),
    .tool = "Wait until the coding agent in a terminal is in one of the states `until`: `working`, `awaiting` (blocked "
            "on a person's answer) or `waiting` (its turn is over). To learn when it needs you, wait for both awaiting "
            "and waiting. It is met at once if already so, and never without an agent. Just after you have pressed "
            "Enter the agent may still be waiting from before: give `settledMs`, or use agent_ask." OUTCOMES,
    .example = "worker --until awaiting --until waiting --settledMs 2000 --screenTail 40", .waits = true)

ROW(VERB_WAIT_MATCH, verb_wait, "wait_outputMatch", PADI, RIGHT_READ, "Wait for output that matches.",
    WAIT_RESULT("fired: \"match\", elapsedMs: int, matchedLine" SCREEN, ", outputLost?: bool"),
    ARGS(TERMINAL, DATA("pattern", REQUIRED, VERB_PATTERN_MAX, "a PCRE2 regular expression"),
         OFFSET("since", OPTIONAL, "an output offset; default: now", .source = FROM_OFFSET), SETTLED(), SCREEN_TAIL,
         TIMEOUT),
    .tool = "Wait for a terminal to print something that matches a regular expression, with or without its colour "
            "escapes. Only new output counts, so pass the `offset` that lifecycle_sendInput returned as `since`, and "
            "nothing is missed. The echo of what you typed is output too: choose a pattern that is not in it." OUTCOMES,
    .example = "build --pattern 'passed|failed'", .waits = true)

ROW(VERB_WAIT_EXIT, verb_wait, "wait_exit", PADI, RIGHT_READ, "Wait for the root process to end.",
    WAIT_RESULT("fired: \"exit\", elapsedMs: int, exit: Exit" SCREEN, ""), ARGS(TERMINAL, SCREEN_TAIL, TIMEOUT),
    .tool = "Wait until a terminal's own process ends, and get its exit code or signal. That is usually its shell, "
            "which outlives the commands that it runs: for one of those use lifecycle_exec. `result` is `met`, with the "
            "details under `met`; `timeout`; or `gone` if the terminal was put to sleep or lost.",
    .example = "build", .waits = true)

#undef SETTLED
#undef SCREEN_TAIL
#undef SCREEN
#undef OUTCOMES
