#include "padi/base/disk_warning.h"

#include <pthread.h>

#include "proto/lib/error.h"
#include "proto/lib/log.h"

static struct error warnings[WARNING_TOPICS];
static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;

void disk_warning_set(enum warning_topic topic, const char *format, ...)
{
	struct error warning;
	va_list args;

	va_start(args, format);
	error_vset(&warning, ERR_NONE, format, args);
	va_end(args);
	pthread_mutex_lock(&lock);
	bool is_new = !*warnings[topic].message;
	warnings[topic] = warning;
	pthread_mutex_unlock(&lock);
	if (is_new)
		log_line("%s", warning.message);
}

void disk_warning_clear(enum warning_topic topic)
{
	pthread_mutex_lock(&lock);
	*warnings[topic].message = 0;
	pthread_mutex_unlock(&lock);
}

void disk_warning_list(struct buf *out)
{
	pthread_mutex_lock(&lock);
	for (size_t i = 0; i < WARNING_TOPICS; i++)
		if (*warnings[i].message)
			buf_printf(out, "%s\n", warnings[i].message);
	pthread_mutex_unlock(&lock);
}
