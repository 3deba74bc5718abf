/* sensors/git/command.h: run the git command so that it asks nothing and takes no optional lock.
 * Every call blocks. */
#pragma once
#include "proto/base/error.h"
#include "proto/endpoint/child.h"

#define WORDS(...) ((const char *const[]){ __VA_ARGS__, NULL })

enum { GIT_TIMEOUT_MS = 25000, GIT_OUTPUT_MAX = 64 * MIB };

/* Fill the empty *out from inherited (NULL for padi's), less what would point git at another
 * repository, plus what keeps git, ssh and gh from asking. */
void git_environment(const struct strv *inherited, struct strv *out);

/* how has no argv, and may leave its limits 0 for those above. words follow "git".
 * Returns git's exit status, or -1 if it did not run to its end. Unless that is 0, *err says why:
 * kind "git-failed" with git's own words, "git-missing", "git-timeout" or "too-large". */
int git_run(const struct child_request *how, const char *const *words, struct child_result *result,
            struct error *err);
/* Its output without the last line end, or NULL if it failed or printed nothing. The caller frees.
 */
char *git_ask(const struct child_request *how, const char *const *words);
