/* inotify_reader.h: reads an inotify instance on the event loop. The owner adds watches to fd, and
 * does that off the loop, because looking up a path may block. */
#pragma once
#include <sys/inotify.h>

#include "proto/lib/loop.h"

struct inotify_reader {
	int fd;
	struct io_event readable;
	void (*event)(const struct inotify_event *event); /* also gets IN_Q_OVERFLOW */
};

/* Returns 0 or a negative errno. */
int inotify_reader_open(struct inotify_reader *reader,
                        void (*event)(const struct inotify_event *event));
