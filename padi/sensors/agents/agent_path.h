/* agent_path.h: where an agent's files are, by the paths in its definition.
 *
 * A definition gives alternatives, such as "$CODEX_HOME ~/.codex". The first that needs no unset
 * variable counts. In the rest of a file's path, * stands for any part of a name, and {id}, {pid}
 * and {directory} for values of the agent's. */
#pragma once
#include "proto/agents/definition.h"

/* Zero-initialised is no path. */
struct agent_path {
	char *folder; /* has no wildcard */
	char *rest;   /* below it; may be empty */
};

struct agent_path_values {
	const char *id;        /* NULL stands for any */
	const char *directory; /* likewise */
	int pid;
};

/* env has the agent's variables. A relative path, also in a variable, is under base. */
struct agent_path agent_path_choose(const char *alternatives, const struct strv *env,
                                    const char *base);
void agent_path_free(struct agent_path *path);
/* The definition's `home`, for an agent in that directory; "" if it has none. The caller frees. */
char *agent_path_home(const struct definition *definition, const struct strv *env,
                      const char *directory);

/* Append what {directory} stands for: each character but letters and digits becomes a hyphen. */
void agent_path_add_directory(const char *directory, struct buf *out);
/* With a * for each value that is not known. The caller frees. */
char *agent_path_fill(const struct agent_path *path, struct agent_path_values values);
/* The files that it matches, sorted. This blocks. The caller frees. */
struct strv agent_path_glob(const struct agent_path *path, struct agent_path_values values);
/* What stands for {id} in one of those files; NULL if the path has no {id}. The caller frees. */
char *agent_path_id(const struct agent_path *path, const char *file);
/* The paths under a folder that match a glob pattern, sorted. The caller frees. */
struct strv agent_path_glob_in(const char *folder, const char *pattern);
