#include "clients/common/output.h"

#include <errno.h>
#include <poll.h>
#include <pthread.h>
#include <signal.h>
#include <stdarg.h>
#include <stdio.h>
#include <sys/stat.h>
#include <unistd.h>

#include "clients/common/sanitize.h"
#include "proto/lib/fd.h"
#include "proto/lib/id.h"
#include "proto/lib/utf8.h"
#include "proto/wire/json.h"

static bool outlives_reader;

void output_outlive_reader(void)
{
	outlives_reader = true;
}

void output_write(struct bytes data)
{
	int rc = fd_write_all(STDOUT_FILENO, data);

	if (rc == -EPIPE && !outlives_reader)
		_exit(0);
	if (rc < 0 && rc != -EPIPE) {
		output_complaint("cannot write the output: %s", strerror(-rc));
		_exit(1);
	}
}

static void *exit_on_hangup(void *context UNUSED)
{
	struct pollfd output = { .fd = STDOUT_FILENO };

	while (poll(&output, 1, -1) < 0)
		;
	_exit(0);
}

void output_exit_when_pipe_closes(void)
{
	struct stat output;
	pthread_t thread;

	if (fstat(STDOUT_FILENO, &output) == 0 && S_ISFIFO(output.st_mode) &&
	    pthread_create(&thread, NULL, exit_on_hangup, NULL) == 0)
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

/* Takes the reference. The caller frees the text. */
static struct buf format_json(json_t *json)
{
	struct buf out = { 0 };

	json_append(&out, json, true);
	buf_byte(&out, '\n');
	json_decref(json);
	return out;
}

void output_message(struct bytes text)
{
	AUTO(buf_free) struct buf out = { 0 };

	for (size_t start = 0, i = 0; i <= text.len; i++) {
		if (i < text.len && text.ptr[i] != '\n' && text.ptr[i] != '\t')
			continue;
		utf8_printable(&out, (struct bytes){ text.ptr + start, i - start });
		buf_add(&out, text.ptr + i, i < text.len);
		start = i + 1;
	}
	if (out.len && out.ptr[out.len - 1] != '\n')
		buf_byte(&out, '\n');
	output_write(buf_bytes(&out));
}

void output_json(value *v)
{
	AUTO(buf_free) struct buf out = format_json(json_from_value(v));

	output_write(buf_bytes(&out));
}

void output_json_pack(struct pack *map)
{
	AUTO(msgpack_unpacked_destroy) msgpack_unpacked unpacked = { 0 };

	output_json(value_unpack(pack_finish(map), &unpacked));
}

void output_json_keys(const struct invocation *in, value *map, const char *const *keys)
{
	AUTO(pack_free) struct pack json = { 0 };

	for (; *keys; keys++)
		pack_value(&json, *keys, value_get(map, *keys));
	if (flag_value(in, "json"))
		output_json_pack(&json);
}

static void PRINTF(3, 0) print_line(int fd, const char *prefix, const char *format, va_list args)
{
	AUTO(buf_free) struct buf line = { 0 };
	char text[8 * KIB];

	vsnprintf(text, fd == STDERR_FILENO ? 2000 : sizeof text, format, args);
	buf_puts(&line, prefix);
	utf8_printable(&line, bytes_of(text));
	buf_byte(&line, '\n');
	fd_write_all(fd, buf_bytes(&line));
}

void output_progress(const char *format, ...)
{
	va_list args;

	va_start(args, format);
	print_line(STDOUT_FILENO, "", format, args);
	va_end(args);
}

void output_trailer(const struct invocation *in, const char *format, ...)
{
	va_list args;

	va_start(args, format);
	if (!flag_value(in, "json"))
		print_line(STDERR_FILENO, "— ", format, args);
	va_end(args);
}

void output_loss(const struct invocation *in, const char *format, ...)
{
	struct error what;
	va_list args;

	va_start(args, format);
	error_vset(&what, ERR_NONE, format, args);
	va_end(args);
	output_trailer(in, "%s: it was dropped for space, or never saved", what.message);
}

void output_complaint(const char *format, ...)
{
	va_list args;

	va_start(args, format);
	print_line(STDERR_FILENO, "kolu: ", format, args);
	va_end(args);
}

void output_warning(const struct invocation *in, value *map, const char *key)
{
	AUTO(freep) char *text = rpc_message(&in->padi, map, key);

	if (text)
		output_complaint("%s", text);
}

static char interrupt_text[256];
static volatile sig_atomic_t interrupt_len;

static void on_interrupt(int signo UNUSED)
{
	ssize_t written UNUSED =
	        interrupt_len ? write(STDOUT_FILENO, interrupt_text, (size_t)interrupt_len) : 0;

	_exit(EXIT_INTERRUPTED);
}

void output_on_interrupt(struct pack *json)
{
	AUTO(buf_free)
	struct buf text = json ? format_json(json_from_pack(json)) : (struct buf){ 0 };
	struct sigaction action = { .sa_handler = on_interrupt };

	interrupt_len = 0;
	if (text.len <= sizeof interrupt_text) {
		memcpy(interrupt_text, buf_str(&text), text.len);
		interrupt_len = (sig_atomic_t)text.len;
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
