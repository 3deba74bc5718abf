/* environment.h: the environment of a new terminal. */
#pragma once
#include "padi/db/record.h"

/* Look the user up, which may block. Call it once, before the loop runs. */
void environment_init(void);

/* Make padi's own SSH_AUTH_SOCK the link to the newest login's ssh agent, for git and for terminals
 * that no caller describes. Call it before any thread runs. */
void environment_link_ssh_agent(void);

/* Fill the empty *out. inherited is the caller's environment, and ends in NULL. `kolu run` and a
 * pane keep nearly all of it, and any other terminal only a short list. */
void environment_build(const struct record *r, char *const *inherited, struct strv *out);
/* Replace r->inherited with the variables of env that a wake is to use again. */
void environment_save(struct record *r, const struct strv *env);

/* Move the variables that name the caller's terminal device out of *env, and their names into
 * *names. kaval sets those to the new terminal's. One that `--env` gave stays as it is. */
void environment_take_device_names(const struct record *r, pid_t caller, struct strv *env,
                                   struct strv *names);
