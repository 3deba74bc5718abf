/* git_run.h: run the git command, with its prompts turned off. Every call blocks.
 *
 * git runs the repository's hooks, filters and transports here, as it would for the user. So use
 * this only for a change that the user has asked for. To read a repository, use safe_view.h.
 *
 * request needs no argv, and a limit that it leaves 0 gets a default. words are git's arguments.
 * err may be NULL. Failures are ERR_GIT_FAILED with git's own message, ERR_GIT_MISSING,
 * ERR_GIT_TIMEOUT and ERR_TOO_LARGE. */
#pragma once
#include "proto/endpoint/child.h"
#include "proto/lib/error.h"

enum { GIT_RUN_OUTPUT_MAX = 64 * MIB };

/* Fill the empty *out from inherited, or from padi's environment if that is NULL. Variables that
 * would point git at another repository are removed, and git, ssh and gh are told not to prompt. */
void git_run_environment(const struct strv *inherited, struct strv *out);

/* Returns git's exit status, or -1 if git did not run to its end. *err is set unless that is 0.
 * *out, unless it is NULL, is replaced by what git has printed, even on failure. */
int git_run_output(const struct child_request *request, const char *const *words, struct buf *out,
                   struct error *err);
/* For a command whose output does not matter. Returns 0 or -1. */
int git_run(const struct child_request *request, const char *const *words, struct error *err);
/* git_run with retries, for a command that fails if another git has locked the config. */
int git_run_config(const struct child_request *request, const char *const *words,
                   struct error *err);
/* git_run_output with request's environment unchanged. options come before words, or are NULL. */
int git_run_raw(const struct child_request *request, const char *const *options,
                const char *const *words, struct buf *out, struct error *err);
