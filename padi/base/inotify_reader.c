#include "padi/base/inotify_reader.h"

#include <errno.h>
#include <unistd.h>

/* Only one read per turn of the loop, so that a flood of events starves nothing else. */
static void on_readable(void *context)
{
	const struct inotify_reader *reader = context;
	_Alignas(struct inotify_event) char events[16 * KIB];
	ssize_t len = read(reader->fd, events, sizeof events);

	for (ssize_t at = 0; at < len;) {
		const struct inotify_event *event = (const void *)(events + at);

		reader->event(event);
		at += (ssize_t)(sizeof *event + event->len);
	}
}

int inotify_reader_open(struct inotify_reader *reader,
                        void (*event)(const struct inotify_event *event))
{
	*reader = (struct inotify_reader){ .fd = inotify_init1(IN_CLOEXEC | IN_NONBLOCK),
		                           .event = event };
	if (reader->fd < 0)
		return -errno;
	io_event_start(&reader->readable, reader->fd, EV_READ, on_readable, reader);
	return 0;
}
