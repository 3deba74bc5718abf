/* The tools that a client does itself, out of padi's verbs. */
/* clang-format off */
