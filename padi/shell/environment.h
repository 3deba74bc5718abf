/* shell/environment.h: the environment of a new terminal. */
#pragma once
#include "padi/db/record.h"
#include "proto/endpoint/root.h"

/* Look the user up, which may block. Call it once, before the loop runs. */
void environment_init(void);

/* Make padi's own SSH_AUTH_SOCK the link to the newest login's agent, for git and for terminals
 * that no caller describes. Call it before any thread runs. */
void environment_share_agent(const struct root *root);

/* Fill the empty *out. inherited ends in NULL: of it `kolu run` keeps nearly all, and any other
 * terminal a short list. */
void environment_build(const struct root *root, const struct record *r, char *const *inherited,
                       struct strv *out);

/* Move the variables that name the caller's terminal device out of *env, and their names into
 * *names. kaval sets those to the new terminal's. One that `--env` gave stays as it is. */
void environment_take_device_names(const struct record *r, pid_t caller, struct strv *env,
                                   struct strv *names);
