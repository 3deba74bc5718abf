/* inotify_set.h: sets of inotify watches, which share one instance and one limit.
 *
 * A set is created and freed on the event loop, and its callback runs there. One job at a time
 * fills it, on another thread. Between inotify_set_begin and inotify_set_end the job adds every
 * watch that it still wants, each before it reads the file, so that no change is missed. */
#pragma once
#include "proto/lib/base.h"

struct inotify_set;

struct file_change {
	unsigned tags;    /* as given to inotify_set_add_file; all bits if events were lost */
	const char *path; /* from inotify_set_add_folder: its prefix and the name. Otherwise NULL */
	uint32_t mask;    /* inotify's */
};

/* The callback must not call into this module. */
typedef void inotify_set_fn(void *context, const struct file_change *change);

struct inotify_set *inotify_set_new(inotify_set_fn *changed, void *context);
/* No job may be using the set. */
void inotify_set_free(struct inotify_set *set);
/* Whether watches have run out since inotify_set_begin, so that the owner has to poll. */
bool inotify_set_is_incomplete(const struct inotify_set *set);

/* On the loop: deliver now, to every set, the events of all changes that have been made so far. */
void inotify_set_drain(void);

void inotify_set_begin(struct inotify_set *set);
/* Remove the watches that have not been added again since inotify_set_begin. */
void inotify_set_end(struct inotify_set *set);
/* Remove all the watches, so that other sets can have them. This set stays incomplete. */
void inotify_set_abandon(struct inotify_set *set);

/* Watch all that is directly in a folder. prefix is empty or ends in a slash. */
void inotify_set_add_folder(struct inotify_set *set, const char *folder, const char *prefix);
/* Watch for one name in a folder to be created, deleted or renamed. */
void inotify_set_add_name(struct inotify_set *set, const char *folder, const char *name);
/* Watch the content of the file folder/path. No part of path needs to exist. */
void inotify_set_add_file(struct inotify_set *set, const char *folder, const char *path,
                          unsigned tags);
