/* The tools that no daemon serves: the client implements them with padi's verbs. */
ROW(VERB_IMAGE, NULL, "screen_image", CLIENT, RIGHT_READ, "Draw a terminal as a PNG.",
    "{mimeType, cols: int, rows: int, data?}",
    ARGS(TERMINAL, ARG("lines", ARG_INT, OPTIONAL, 1, 200, "the last lines; default: the visible screen"),
         TEXT("theme", OPTIONAL, VERB_NAME_MAX, "a colour theme, such as `light`; default: the terminal's own")),
    .tool = "Take a picture of a terminal, for when colours or layout matter; screen_text is cheaper for reading.",
    .example = "build --lines 30")

ROW(VERB_MORE, NULL, "result_more", CLIENT, RIGHT_READ, "Read on in a result that `kolu mcp` has cut.",
    "{text, more?: {tool, cursor}}",
    ARGS(TEXT("cursor", REQUIRED, 64, "from the `more` of the last result"),
         ARG("maxBytes", ARG_INT, OPTIONAL, KIB, 32 * MIB, "default: as much as reaches a model whole")),
    .tool = "Read on in a result that has `more`. The pages of output or a screen go backwards, and others forwards; a "
            "list comes as one item to a line.",
    .example = "--cursor CURSOR")
