/* Replacing and ending the daemons. */
ROW(VERB_UPGRADE, verb_upgrade, "upgrade", PADI, RIGHT_ADMIN,
    "Hand over to another padi. If that one does not start, this one serves on.", "{}",
    ARGS(PATH("directory", REQUIRED, "holds the new programs")))

ROW(VERB_STOP, verb_stop, "stop", PADI, RIGHT_ADMIN, "End the three daemons. Refused while terminals live.", "{}",
    ARGS(FLAG("killTerminals", "first kill each that does"), FLAG("park", "first save and end each, for `lifecycle_restore`", .revision = 1)))

ROW(VERB_KAVAL, verb_kaval, "daemons_kaval", PADI, RIGHT_READ, "Describe the kaval that padi is connected to.",
    "{state: \"connected\" | \"disconnected\", contractVersion?, startedAt?: int, socketPath?, pid?: int, version?, "
    "build?, error?}",
    ARGS(ARG("unlessPid", ARG_INT, OPTIONAL, 0, INT32_MAX, "wait while it is this one; 0: while there is none")))
