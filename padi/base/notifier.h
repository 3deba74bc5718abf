/* base/notifier.h: an inotify instance on the event loop. Its owner adds the watches, and does so
 * off the loop, as that looks a path up. */
#pragma once
#include <sys/inotify.h>

#include "proto/lib/loop.h"

struct notifier {
	int fd;
	struct io_event readable;
	void (*event)(const struct inotify_event *event); /* IN_Q_OVERFLOW too */
};

/* Returns 0 or a negative errno. */
int notifier_open(struct notifier *n, void (*event)(const struct inotify_event *event));
