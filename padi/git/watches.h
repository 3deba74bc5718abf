/* watches.h: sets of inotify watches, on one instance that they share.
 * A set is made, told of changes and freed on the loop. One job at a time fills it: that names all
 * that it wants between watches_begin and watches_end, each thing before it reads it. */
#pragma once
#include "proto/lib/base.h"

struct watches;

struct change {
	unsigned reasons; /* as the watch was given; all bits if events were lost */
	const char *path; /* in a watched folder: its label and the name. Else NULL */
	uint32_t mask;    /* inotify's */
};

/* It must not call into this module. */
typedef void watches_fn(void *context, const struct change *change);

struct watches *watches_new(watches_fn *changed, void *context);
/* Not while a job has it. */
void watches_free(struct watches *set);
/* Whether it lacks one, as there were no more to be had. The first time is logged. */
bool watches_are_blind(const struct watches *set);

void watches_begin(struct watches *set);
/* Drop those that have not been named since watches_begin. */
void watches_end(struct watches *set);
/* Drop them all, for others' sake, and be blind. */
void watches_give_up(struct watches *set);

/* Everything directly in a folder. label is empty or ends in a slash. */
void watches_folder(struct watches *set, const char *folder, const char *label);
/* The coming and going of one name in a folder. */
void watches_name(struct watches *set, const char *folder, const char *name);
/* The content of a file, which need not exist; nor need the folders between. */
void watches_file(struct watches *set, const char *folder, const char *path, unsigned reasons);
