/* Replacing and ending the daemons. */
/* clang-format off */
ROW(VERB_UPGRADE, verb_upgrade, "upgrade", PADI, RIGHT_ADMIN,
    "Hand over to another padi. If that one does not start, this one serves on.", "{}",
    ARGS(PATH("directory", REQUIRED, "holds the new programs")))

ROW(VERB_STOP, verb_stop, "stop", PADI, RIGHT_ADMIN, "End the three daemons. Refused while terminals live.", "{}",
    ARGS(FLAG("killTerminals", "first kill each that does")))
