/* home.h: the user's own folders, by the XDG base directory rules. Results are for the caller to
 * free, and NULL if the user has no home. */
#pragma once

/* name in the home directory. */
char *home_file(const char *name);
/* name in the folder that the variable gives, or else in that fallback under the home directory. */
char *home_path(const char *variable, const char *fallback, const char *name);
