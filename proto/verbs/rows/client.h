/* The tools that a client does itself, out of padi's verbs. */
/* clang-format off */
ROW(VERB_IMAGE, NULL, "screen_image", CLIENT, RIGHT_READ, "Draw a terminal as a PNG.",
    "{mimeType, cols: int, rows: int, data?}",
    ARGS(TERMINAL, ARG("lines", ARG_INT, OPTIONAL, 1, 200, "the last lines; default: the visible screen"),
         TEXT("theme", OPTIONAL, VERB_NAME_MAX, "a colour theme, such as `light`; default: the terminal's own")),
    .tool = "Take a picture of a terminal, with its colours, layout and cursor. Use it when looks matter, as for a "
            "full-screen program, a highlighted choice or a coloured diff; screen_text is cheaper for reading.",
    .example = "build --lines 30")
