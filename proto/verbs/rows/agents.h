/* Supervising agents: their turns, dialogs and queues. */
ROW(VERB_ASK, verb_ask, "agent_ask", PADI, RIGHT_INPUT, "Prompt an agent, and wait for the reply to that turn.",
    "{id, result: \"answered\" | \"failed\" | \"interrupted\" | \"blocked\" | \"queued\" | \"timeout\" | \"gone\" | \"unconfirmed\", "
    "submitted: bool, elapsedMs: int, turn?: int, ticket?: int, reply?, source?: \"transcript\" | \"screen\", question?, "
    "dialog?: Dialog, reason?, changes?: Changes, waitsFor?}",
    ARGS(TERMINAL, DATA("text", REQUIRED, VERB_INPUT_MAX, "the prompt"),
         FLAG("queue", "return at once; it is submitted between turns, in order", .revision = 1), TIME_LIMIT, ONCE),
    .tool = "Give a terminal's coding agent a prompt once it is free, wait for that turn to end, and get its last message as "
            "`reply`. Other results: `failed` or `interrupted`, with a `reason`; `blocked` on a `dialog`, for agent_answer; "
            "`timeout`, it carries on; `gone`; `unconfirmed`, no turn was seen. If `submitted` is true, do not ask the same "
            "again: see agent_turns. Queued prompts are held after a failure or crash, until you ask again or a person looks.",
    .example = "worker --text 'Why does the parser test fail?'", .destructive = true, .waits = true)

ROW(VERB_ANSWER, verb_answer, "agent_answer", PADI, RIGHT_INPUT, "Answer the dialog that an agent is blocked on.",
    "{id, dialog, question, choice~, closed: bool}",
    ARGS(TERMINAL, TEXT("choice", OPTIONAL, 16, "yes (this once), no, or a choice's number"),
         TEXT("text", OPTIONAL, 64 * KIB, "instead, an answer in your own words"),
         TEXT("dialog", OPTIONAL, 64, "the id of the dialog that you mean"), ONCE),
    .tool = "Answer the dialog that an agent is blocked on. Give `dialog`, so that nothing is typed if another has taken its "
            "place.",
    .example = "worker --choice yes", .destructive = true)

ROW(VERB_INTERRUPT, verb_interrupt, "agent_interrupt", PADI, RIGHT_INPUT, "End an agent's turn, and empty its input box.",
    "{id, interrupted: bool, turn?: int}", ARGS(TERMINAL, ONCE),
    .tool = "End an agent's turn, or dismiss its dialog. Its next queued prompt then follows.",
    .example = "worker", .destructive = true)

ROW(VERB_TURNS, verb_turns, "agent_turns", PADI, RIGHT_READ,
    "Read a terminal's turns, oldest first. `truncated` says that there are earlier ones, and `lost` how many are no longer kept.",
    "{id, turns: [Turn], truncated: bool, lost?: int, unread?: [text], queued?: int}",
    ARGS(TERMINAL, POSITIVE("last", OPTIONAL, "only this many of the newest"),
         POSITIVE("before", OPTIONAL, "only those before this number"),
         POSITIVE("turn", OPTIONAL, "only this one"),
         POSITIVE("ticket", OPTIONAL, "only the turn of this queued prompt", WIRE_ONLY),
         FLAG("ended", "leave out one that is running", WIRE_ONLY),
         ARG("maxBytes", ARG_INT, OPTIONAL, KIB, 128 * MIB, "default: 48 KiB" OR_WHAT_FITS)),
    .tool = "Read what a terminal's agent was asked and replied, by anyone: each turn's outcome, tokens and changes. If "
            "`truncated`, page back with `before`.",
    .example = "worker --last 1")

ROW(VERB_DIFF, verb_diff, "agent_diff", PADI, RIGHT_READ, "Show what a turn, or the whole branch, has changed.",
    "{id, turn?: int, base?, changes: Changes, files: [{path, added~: int, removed~: int}], patch?}",
    ARGS(TERMINAL, POSITIVE("turn", OPTIONAL, "default: all since the branch left its base"),
         FLAG("stat", "only the files and their counts"),
         FLAG("binary", "return the patch's bytes, UTF-8 or not", WIRE_ONLY)),
    .tool = "Get what an agent's turn changed in its checkout, as a patch. With `late` or `shared` it may have others' "
            "edits too; `skipped` files are left out.",
    .example = "worker --turn 1")

#define QUEUE_RESULT \
	"{id, prompts: [{ticket: int, text, queuedAt: int}], " \
	"waitsFor?: \"attention\" | \"agent\" | \"dialog\" | \"draft\" | \"disk\" | \"turn\"}"
ROW(VERB_QUEUE, verb_queue, "agent_queue", PADI, RIGHT_READ, "List the prompts that wait for an agent, in order.",
    QUEUE_RESULT, ARGS(TERMINAL))
ROW(VERB_CANCEL, verb_queue, "agent_cancel", PADI, RIGHT_INPUT, "Take a prompt off the queue.", QUEUE_RESULT,
    ARGS(TERMINAL, POSITIVE("ticket", REQUIRED, "the prompt's"), RETRY))
#undef QUEUE_RESULT

ROW(VERB_REFRESH, verb_refresh, "agent_refresh", PADI, RIGHT_MANAGE,
    "Restart each outdated agent on its conversation, once it is between turns. One that is `refused` has not been touched.",
    "{agents: [{id, name?, agent~, result: \"refreshed\" | \"current\" | \"refused\" | \"failed\" | \"timeout\", reason?, "
    "waitsFor?: \"turn\" | \"dialog\" | \"draft\" | \"background\" | \"agent\", unsent?, lostVariables?: [text]}]}",
    ARGS(STRINGS("ids", OPTIONAL, "the terminals, by name or id prefix; default: all"),
         FLAG("force", "also those that are not outdated"),
         FLAG("progress", "send `waiting` `{id, name?, agent, waitsFor}` whenever one has to wait"), TIMEOUT))

ROW(VERB_EXPLAIN, verb_explain, "agent_explain", PADI, RIGHT_READ, "Say why a terminal's agent state is what it is.",
    "{id, agent~: Agent, reason, since?: int, rule?, definition?, problems?: [text], box?: \"empty\" | \"draft\" | \"unknown\", boxRule?, "
    "resume?: [text], restoreTarget?: RestoreTarget, notice?, "
    "evidence: [{source: \"process\" | \"status\" | \"title\" | \"files\" | \"screen\", says~, rule?, detail}]}",
    ARGS(TERMINAL))

ROW(VERB_DEFINITIONS, verb_definitions, "agent_definitions", PADI, RIGHT_READ,
    "List the agents' definitions, sorted by kind, and the mistakes in the user's files. `file` is null for one that is built in.",
    "{agents: [{kind, name, program, file~, overrides: bool, sources: [\"status\" | \"title\" | \"files\" | \"screen\"], "
    "transcript: bool, resume~, text?}], folder~, problems: [text]}",
    ARGS(TEXT("kind", OPTIONAL, 64, "only this one, with the text of its file")))
