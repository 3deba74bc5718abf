/* catalog.h: all the definitions: the user's, and those that are built in and not overridden.
 *
 * A file with a mistake is left out whole, and the definition that stood before it stays. Reading
 * blocks on the disk, so it is not for an event loop. */
#pragma once
#include "proto/agents/definition.h"

enum { CATALOG_FILES_MAX = 100 };

/* Zero-initialised is empty. */
struct catalog {
	struct definition **items; /* the user's first, as the first to know a program gets it */
	size_t count;
	struct strv problems; /* each "PATH:LINE: message", safe to print */
};

/* kolu/agents in the user's config folder, or NULL if there is no home. The caller frees. */
char *catalog_folder(void);
/* Fill the empty *out. folder may be NULL, for only those that are built in. Definitions of
 * `earlier`, which may be NULL, are shared if their text is the same, or if it now has a mistake.
 */
void catalog_read(const char *folder, const struct catalog *earlier, struct catalog *out);
/* Frees the definitions too, so they must not be shared. */
void catalog_free(struct catalog *catalog);
/* NULL if there is none. */
struct definition *catalog_find(const struct catalog *catalog, const char *kind);

/* Add the `program` of each definition that catalog_read would give, once and sorted. This is
 * quick, as it compiles no pattern of those that are built in. */
void catalog_list_programs(const char *folder, struct strv *out);
/* Read one file, whose name gives the kind. Fails as definition_parse does. */
struct definition *catalog_read_file(const char *path, struct strv *problems);
