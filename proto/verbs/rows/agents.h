/* What is known of agents. */
/* clang-format off */
