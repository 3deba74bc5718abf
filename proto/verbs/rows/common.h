/* The rows that both daemons serve, with handlers that are built into the server. */
ROW(VERB_HELLO, NULL, "hello", PADI | KAVAL, RIGHT_READ, "Name the daemon and its wire version.", "Daemon",
    ARGS(FLAG("readOnly", "give up every right but reading, for this connection"),
         POSITIVE("wire", OPTIONAL, "the caller's version; if the daemon does not speak it, it refuses all later calls")))

ROW(VERB_STATUS, NULL, "status", PADI | KAVAL, RIGHT_READ, "As `hello`, with how many terminals are running.",
    "Daemon", NO_ARGS)
