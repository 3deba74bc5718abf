#include "clients/common/output.h"

#include <errno.h>
#include <poll.h>
#include <pthread.h>
#include <signal.h>
#include <stdarg.h>
#include <stdio.h>
#include <sys/stat.h>
#include <unistd.h>

#include "clients/common/arguments.h"
#include "clients/common/json.h"
#include "clients/common/sanitize.h"
#include "proto/lib/fd.h"
#include "proto/lib/id.h"
#include "proto/lib/utf8.h"

void output_write(struct bytes data)
{
	int rc = fd_write_all(STDOUT_FILENO, data);

	if (rc == -EPIPE)
		_exit(0);
	if (rc < 0) {
		output_complaint("cannot write the output: %s", strerror(-rc));
		_exit(1);
	}
}

static void *await_readers_end(void *context UNUSED)
{
	struct pollfd output = { .fd = STDOUT_FILENO };

	while (poll(&output, 1, -1) < 0)
		;
	_exit(0);
}

void output_leave_with_reader(void)
{
	struct stat output;
	pthread_t thread;

	if (fstat(STDOUT_FILENO, &output) == 0 && S_ISFIFO(output.st_mode) &&
	    pthread_create(&thread, NULL, await_readers_end, NULL) == 0)
		pthread_detach(thread);
}

void output_text(struct bytes text)
{
	AUTO(buf_free) struct buf shown = { 0 };

	sanitize_add(&shown, text);
	output_write(buf_bytes(&shown));
}

void output_line(struct bytes text)
{
	AUTO(buf_free) struct buf line = { 0 };

	sanitize_add(&line, text);
	buf_byte(&line, '\n');
	output_write(buf_bytes(&line));
}

static void add_and_release(json_t *json, struct buf *out)
{
	json_append(out, json, true);
	buf_byte(out, '\n');
	json_decref(json);
}

void json_format(value *v, struct buf *out)
{
	add_and_release(json_from_value(v), out);
}

void json_format_pack(struct pack *map, struct buf *out)
{
	add_and_release(json_from_pack(map), out);
}

void output_json(value *v)
{
	AUTO(buf_free) struct buf out = { 0 };

	json_format(v, &out);
	output_write(buf_bytes(&out));
}

void output_json_pack(struct pack *map)
{
	AUTO(buf_free) struct buf out = { 0 };

	json_format_pack(map, &out);
	output_write(buf_bytes(&out));
}

static const struct endpoint HERE;
static const struct endpoint *subject = &HERE;

void output_concerns(const struct endpoint *endpoint)
{
	subject = endpoint;
}

PRINTF(3, 0)
static void remark(const char *prefix, const struct endpoint *aim, const char *format, va_list args)
{
	AUTO(buf_free) struct buf line = { 0 };
	char text[2000];

	vsnprintf(text, sizeof text, format, args);
	AUTO(freep) char *aimed = endpoint_aim(aim, text);
	buf_puts(&line, prefix);
	utf8_printable(&line, bytes_of(aimed));
	buf_byte(&line, '\n');
	fd_write_all(STDERR_FILENO, buf_bytes(&line));
}

void output_trailer(const struct invocation *in, const char *format, ...)
{
	va_list args;

	va_start(args, format);
	if (!flag_value(in, "json"))
		remark("— ", &HERE, format, args); /* it may quote a terminal's output */
	va_end(args);
}

void output_complaint(const char *format, ...)
{
	va_list args;

	va_start(args, format);
	remark("kolu: ", subject, format, args);
	va_end(args);
}

static char last_words[256];
static volatile sig_atomic_t last_words_len;

static void on_interrupt(int signo UNUSED)
{
	ssize_t written UNUSED =
	        last_words_len ? write(STDOUT_FILENO, last_words, (size_t)last_words_len) : 0;

	_exit(EXIT_INTERRUPTED);
}

void output_on_interrupt(struct bytes text)
{
	struct sigaction action = { .sa_handler = on_interrupt };

	last_words_len = 0;
	if (text.len <= sizeof last_words) {
		memcpy(last_words, text.ptr, text.len);
		last_words_len = (sig_atomic_t)text.len;
	}
	sigaction(SIGINT, &action, NULL);
	sigaction(SIGTERM, &action, NULL);
}

const char *result_id(value *result)
{
	static char id[ID_SIZE];
	AUTO(freep) char *text = value_strdup(result, "id");

	id_copy(id, text ? text : "");
	return id;
}

void output_wait(void *context UNUSED, const char *text)
{
	AUTO(buf_free) struct buf line = { 0 };

	if (!isatty(STDERR_FILENO) || tcgetpgrp(STDERR_FILENO) != getpgrp())
		return;
	buf_puts(&line, "\33[K");
	if (text) {
		/* Without wrapping, so that the cursor's row stays where it is. */
		buf_puts(&line, "\0337\33[?7lkolu: ");
		utf8_printable(&line, bytes_of(text));
		buf_puts(&line, "\33[?7h\0338");
	}
	fd_write_all(STDERR_FILENO, buf_bytes(&line));
}
