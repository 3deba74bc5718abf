/* command.h: run the git command, so that it asks nothing. Every call blocks.
 *
 * Use git_read or git_ask to find something out: they run nothing that the repository names, reach
 * no remote and write nothing (view.h). For the changed files, use status.h. Use git_run only for a
 * change that the user has asked for. */
#pragma once
#include "proto/endpoint/child.h"
#include "proto/lib/error.h"

#define WORDS(...) ((const char *const[]){ __VA_ARGS__, NULL })

enum { GIT_TIMEOUT_MS = 25000, GIT_OUTPUT_MAX = 64 * MIB };

/* Fill the empty *out from inherited (NULL for padi's), less what would point git at another
 * repository, plus what keeps git, ssh and gh from asking. */
void git_environment(const struct strv *inherited, struct strv *out);

/* Runs the repository's hooks, filters and transports, as the user's own git would.
 * how has no argv, and may leave its limits 0 for those above. words follow "git".
 * Returns git's exit status, or -1 if it did not run to its end. Unless that is 0, *err says why:
 * kind "git-failed" with git's own words, "git-missing", "git-timeout" or "too-large". */
int git_run(const struct child_request *how, const char *const *words, struct child_result *result,
            struct error *err);
/* The same for `config` and the commands that view.c lists, with padi's environment. */
int git_read(const struct child_request *how, const char *const *words, struct child_result *result,
             struct error *err);
/* git_read's output without the last line end, or NULL if it failed or printed nothing. The caller
 * frees. */
char *git_ask(const struct child_request *how, const char *const *words);

/* What the calls above are made of. It takes how's environment as it is. options, which may be
 * NULL, come before the command. */
int git_exec(const struct child_request *how, const char *const *options, const char *const *words,
             struct child_result *result, struct error *err);
