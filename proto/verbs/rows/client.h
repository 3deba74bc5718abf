/* The tools that no daemon serves: the client implements them with padi's verbs. */
ROW(VERB_IMAGE, NULL, "screen_image", CLIENT, RIGHT_READ, "Draw a terminal as a PNG.",
    "{mimeType, cols: int, rows: int, data?}",
    ARGS(TERMINAL, ARG("lines", ARG_INT, OPTIONAL, 1, 200, "the last lines; default: the visible screen"),
         TEXT("theme", OPTIONAL, VERB_NAME_MAX, "a colour theme, such as `light`; default: the terminal's own")),
    .tool = "Take a picture of a terminal, with its colours, layout and cursor. Use it when looks matter, as for a "
            "full-screen program, a highlighted choice or a coloured diff; screen_text is cheaper for reading.",
    .example = "build --lines 30")

ROW(VERB_MORE, NULL, "result_more", CLIENT, RIGHT_READ, "Read on in a result that `kolu mcp` has cut.",
    "{text, more?: {tool, cursor}}",
    ARGS(TEXT("cursor", REQUIRED, 64, "from the `more` of the last result"),
         ARG("maxBytes", ARG_INT, OPTIONAL, KIB, 32 * MIB, "the most text to return; default: as much as reaches a model whole")),
    .tool = "Read the next page of a result that was too long, and so has `more`. Of a command's output or a screen you "
            "were given the end, and the pages go backwards; of anything else the start, and they go forwards. The rest "
            "of a list comes as one item to a line. The last page has no `more`.",
    .example = "--cursor CURSOR")
