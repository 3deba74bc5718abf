/* The brain. None of these is a tool: an agent must not accept or arm for its user. */
ROW(VERB_BRAIN_WATCH, verb_brain, "brain_watch", PADI, RIGHT_MANAGE,
    "Start advice on a terminal. On one that is watched, read the screen again; a new goal also disarms.", "Brain",
    ARGS(TERMINAL, TEXT("goal", OPTIONAL, 4 * KIB, "what the terminal is for; default: as it was")))

ROW(VERB_BRAIN_OFF, verb_brain, "brain_off", PADI, RIGHT_MANAGE, "End the advice.", "Brain", ARGS(TERMINAL))

ROW(VERB_BRAIN_STATE, verb_brain, "brain_state", PADI, RIGHT_READ,
    "Give a terminal's brain, watched or not. With `after`, wait until its `cursor` is another, or the time is up.", "Brain",
    ARGS(TERMINAL, OFFSET("after", OPTIONAL, "the last `cursor`"), TIMEOUT))

ROW(VERB_BRAIN_ACCEPT, verb_brain, "brain_accept", PADI, RIGHT_INPUT,
    "Send a reading's keys, once, if the screen is still the one that it judged.", "Brain",
    ARGS(TERMINAL, ARG("number", ARG_INT, REQUIRED, 1, INT64_MAX, "the reading"), ONCE))

ROW(VERB_BRAIN_ARM, verb_brain, "brain_arm", PADI, RIGHT_INPUT,
    "Let the gate send unanimous, low-risk readings, until a person types. A retry arms nothing.", "Brain",
    ARGS(TERMINAL, RETRY))

ROW(VERB_BRAIN_DISARM, verb_brain, "brain_disarm", PADI, RIGHT_INPUT, "Go back to advice only.", "Brain", ARGS(TERMINAL))

ROW(VERB_BRAIN_LOG, verb_brain_log, "brain_log", PADI, RIGHT_READ, "Read the audit's latest events, oldest first.",
    "{events: [{seq: int, at: int, id, kind, text, number?: int, keys?}]}",
    ARGS(TEXT("id", OPTIONAL, 1024, "a terminal, or 8 or more characters of the id of one that is gone; default: all"),
         ARG("limit", ARG_INT, OPTIONAL, 1, 10000, "default 200"), OFFSET("before", OPTIONAL, "only those with a lower `seq`")))
