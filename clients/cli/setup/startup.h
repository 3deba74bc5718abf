/* startup.h: the line of a shell's start-up file that runs `kolu shell-init`. */
#pragma once
#include "proto/lib/buf.h"
#include "proto/lib/error.h"

enum shell { SHELL_BASH, SHELL_ZSH, SHELL_FISH, SHELLS };

/* Takes a name or a path. Returns SHELLS for any other shell, and for NULL. */
enum shell shell_named(const char *name);
/* Append text as one word of that shell. */
void shell_quote(enum shell shell, const char *text, struct buf *out);

/* Both are for the caller to free. The path is NULL if there is no home. */
char *startup_path(enum shell shell);
char *startup_line(enum shell shell);

enum startup {
	STARTUP_ABSENT,
	STARTUP_PRESENT,   /* written by us or by the user */
	STARTUP_ELSEWHERE, /* we wrote it, for a kolu in another folder */
};
enum startup startup_state(enum shell shell);

/* Each returns 1 after a change, which it reports on stdout; else 0, or -1 on failure. Only a line
 * that startup_add wrote is changed or removed. */
int startup_add(enum shell shell, struct error *err);
/* Rewrite the line for this kolu, or remove it if `keep` is false. */
int startup_update(enum shell shell, bool keep, struct error *err);
