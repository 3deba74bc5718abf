/* Typing into terminals. */
/* clang-format off */
ROW(VERB_SEND, verb_send, "lifecycle_sendInput", PADI, RIGHT_INPUT, "Type text or keys. Never adds Enter.",
    "{id, bytes: int, paste: bool, keys: [text], offset: int}",
    ARGS(TERMINAL, DATA("text", OPTIONAL, VERB_INPUT_MAX, "what to type"),
         ARG("keys", ARG_TEXTS, OPTIONAL, 0, VERB_KEYS_MAX, "key names, instead of text", WIRE_ONLY),
         FLAG("paste", "force bracketed paste on or off", WIRE_ONLY),
         FLAG("document", "treat one line of text as several are treated", WIRE_ONLY), ONCE),
    .tool = "Type text into a terminal. Enter is never added.", .example = "build --text make", .destructive = true)
