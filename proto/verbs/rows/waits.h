/* Waiting for a terminal. */
/* clang-format off */
ROW(VERB_WAIT_IDLE, verb_wait, "wait_outputSettled", PADI, RIGHT_READ, "Wait until there has been no output for a time.",
    WAIT_RESULT("fired: \"idle\", elapsedMs: int", ""),
    ARGS(TERMINAL, POSITIVE("idleMs", REQUIRED, "the silence"), TIMEOUT),
    .tool = "Wait until a terminal has printed nothing for `idleMs`.", .example = "build --idleMs 500", .waits = true)

ROW(VERB_WAIT_MATCH, verb_wait, "wait_outputMatch", PADI, RIGHT_READ, "Wait for output that matches.",
    WAIT_RESULT("fired: \"match\", elapsedMs: int, matchedLine", ", outputLost?: bool"),
    ARGS(TERMINAL, DATA("pattern", REQUIRED, VERB_PATTERN_MAX, "a PCRE2 regular expression"),
         OFFSET("since", OPTIONAL, "an output offset; default: now", .source = FROM_OFFSET), TIMEOUT),
    .tool = "Wait for new output that matches a regular expression.", .example = "build --pattern 'passed|failed'",
    .waits = true)

ROW(VERB_WAIT_EXIT, verb_wait, "wait_exit", PADI, RIGHT_READ, "Wait for the root process to end.",
    WAIT_RESULT("fired: \"exit\", elapsedMs: int, exit: Exit", ""), ARGS(TERMINAL, TIMEOUT),
    .tool = "Wait until a terminal's own process, usually its shell, ends.", .example = "build", .waits = true)
