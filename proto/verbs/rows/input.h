/* Typing into terminals. */
ROW(VERB_SEND, verb_send, "lifecycle_sendInput", PADI, RIGHT_INPUT, "Type text or keys. Adds Enter only if told to submit.",
    "{sent: {textBytes?: int, key?}, id, bytes: int, paste: bool, keys: [text], offset: int}",
    ARGS(TERMINAL, DATA("text", OPTIONAL, VERB_INPUT_MAX, "what to type; several lines go as one paste"),
         DATA("key", OPTIONAL, 256, "one key, instead of text: Enter, Escape, Tab, Up, Down, Backspace, C-c, M-x, F5..."),
         FLAG("submit", "press Enter once the program has taken the text"),
         TEXT("ifScreen", OPTIONAL, 256, "send only if the screen still has this `hash`, from screen_text or `kolu snapshot --json`"),
         ARG("keys", ARG_TEXTS, OPTIONAL, 0, VERB_KEYS_MAX, "key names, instead of text", WIRE_ONLY),
         FLAG("paste", "force bracketed paste on or off", WIRE_ONLY),
         FLAG("document", "treat one line of text as several are treated", WIRE_ONLY), ONCE),
    .tool = "Type `text` or one `key` into a terminal. Enter is added only with `submit`, which is refused while an agent "
            "awaits an answer or has died, or a person has a half-written line. For an agent prefer agent_ask, agent_answer "
            "and agent_interrupt; for a shell, lifecycle_exec. Pass the result's `offset` to wait_outputMatch as `since`.",
    .example = "build --text make --submit", .destructive = true)

ROW(VERB_EXEC, verb_exec, "lifecycle_exec", PADI, RIGHT_INPUT, "Run one command at a shell's prompt.",
    "{id, exitCode~: int, output, result: \"exited\" | \"timeout\" | \"gone\", started: bool, truncated?: bool, "
    "outputLost?: bool}",
    ARGS(TERMINAL, STRINGS("argv", OPTIONAL, "the program and its arguments, each taken literally"),
         TEXT("command", OPTIONAL, VERB_INPUT_MAX, "a line in the shell's own syntax, instead of argv"),
         ARG("maxBytes", ARG_INT, OPTIONAL, KIB, VERB_EXEC_OUTPUT_MAX, "the most output to return, from its end; default: 48 KiB" OR_WHAT_FITS),
         FLAG("binary", "return the output's bytes, UTF-8 or not", WIRE_ONLY),
         FLAG("stream", "send the output as it comes, in `output` notifications `{data, next, outputLost?}`; the answer has "
                        "the rest, and `maxBytes` does not apply", WIRE_ONLY),
         OFFSET("next", OPTIONAL, "on a retry, from the last `output`: go on from there", WIRE_ONLY), TIME_LIMIT, ONCE),
    .tool = "Run one command at a terminal's shell prompt, and get its output and exit code. It runs in the live "
            "shell, so `cd` and `export` last. The output may have colour escapes, and a pager waits for keys. On "
            "`timeout` the command keeps running: send the key C-c to stop it.",
    .example = "build --command 'make test'", .destructive = true, .waits = true)
