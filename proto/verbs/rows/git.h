/* Worktrees, and reading repositories. */
/* clang-format off */
