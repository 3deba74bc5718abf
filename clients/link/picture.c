#include "clients/link/picture.h"

#include <errno.h>
#include <fcntl.h>
#include <poll.h>
#include <pthread.h>
#include <signal.h>
#include <spawn.h>
#include <sys/wait.h>
#include <unistd.h>

#include "clients/link/theme.h"
#include "proto/base/clock.h"
#include "proto/base/fd.h"
#include "proto/endpoint/launch.h"

enum { DRAW_MS = 60000, READ_SIZE = 64 * KIB, PNG_MAX = 256 * MIB };

void picture_free(struct picture *p)
{
	buf_free(&p->png);
}

static char *painter_path(void)
{
	static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;

	pthread_mutex_lock(&lock);
	char *path = xasprintf("%s/kolu-screenshot", launch_directory());
	pthread_mutex_unlock(&lock);
	return path;
}

/* Returns 0 or an errno. */
static int start(char *const *argv, const int standard[3], pid_t *pid_out)
{
	posix_spawn_file_actions_t actions;

	posix_spawn_file_actions_init(&actions);
	for (int fd = 0; fd <= STDERR_FILENO; fd++)
		posix_spawn_file_actions_adddup2(&actions, standard[fd], fd);
	int cause = posix_spawn(pid_out, argv[0], &actions, NULL, argv, environ);
	posix_spawn_file_actions_destroy(&actions);
	return cause;
}

static int read_to_end(int fd, struct buf *out)
{
	int64_t deadline_ms = clock_now_ms() + DRAW_MS;

	while (out->len <= PNG_MAX) {
		int rc = fd_await(fd, POLLIN, deadline_ms);
		if (rc < 0)
			return rc;
		ssize_t n = read(fd, buf_reserve(out, READ_SIZE), READ_SIZE);
		if (n == 0)
			return 0;
		if (n < 0 && errno != EINTR)
			return -errno;
		out->len += (size_t)MAX(n, 0);
	}
	return -EFBIG;
}

/* Libraries warn there too, so the reason is the last line. */
static int fail_with_last_words(int remarks, struct error *err)
{
	AUTO(buf_free) struct buf said = { 0 };

	lseek(remarks, 0, SEEK_SET);
	fd_read_all(remarks, MIB, &said);
	while (said.len && said.ptr[said.len - 1] == '\n')
		said.len--;
	const char *text = buf_str(&said), *newline = strrchr(text, '\n');
	return FAIL(err, "not-drawn", "%.900s",
	            newline ? newline + 1
	            : *text ? text
	                    : "kolu-screenshot ended without a picture");
}

static int draw(struct bytes cells, const char *theme, struct buf *png, struct error *err)
{
	AUTO(freep) char *path = painter_path();
	char *const argv[] = { path, "--theme", (char *)theme, NULL };
	AUTO(closep) int input = fd_from_bytes("cells", cells);
	AUTO(closep) int remarks = fd_from_bytes("remarks", bytes_of(""));
	int ends[2], status = 0;
	pid_t pid;

	if (input < 0 || remarks < 0 || pipe2(ends, O_CLOEXEC) < 0)
		return FAIL_SYSTEM(err, "cannot start %s", path);
	AUTO(closep) int output = ends[0];
	int cause = start(argv, (int[]){ input, ends[1], remarks }, &pid);
	close(ends[1]);
	if (cause == ENOENT)
		return FAIL(err, "not-installed",
		            "%s is missing. It is built only where pangocairo's development files "
		            "are (Debian: libpango1.0-dev); install them and build kolu again",
		            path);
	if (cause)
		return FAIL(err, "not-drawn", "cannot run %s: %s", path, strerror(cause));

	int rc = read_to_end(output, png);
	if (rc < 0)
		kill(pid, SIGKILL);
	while (waitpid(pid, &status, 0) < 0 && errno == EINTR)
		continue;
	if (rc < 0)
		return FAIL(err, "not-drawn", "no picture came from %s: %s", path, strerror(-rc));
	return status || !png->len ? fail_with_last_words(remarks, err) : 0;
}

/* A terminal's own theme may be one that only some user interface knows. */
static const struct theme *own_theme(struct link *padi, const char *id, struct error *err)
{
	AUTO(message_free) struct message record = { 0 };

	if (link_call_on(padi, VERB_GET, id, &record, err) < 0)
		return NULL;
	AUTO(freep) char *name = value_strdup(record.body, "themeName");
	const struct theme *theme = name ? theme_find(name, err) : NULL;
	return theme ? theme : themes;
}

int picture_take_themed(struct link *padi, const char *id, int64_t lines, const char *theme_name,
                        struct picture *out, struct error *err)
{
	AUTO(pack_free) struct pack args = { 0 };
	AUTO(message_free) struct message reply = { 0 };
	AUTO(buf_free) struct buf cells = { 0 };
	msgpack_packer packer = pack_into(&cells);
	const struct theme *theme =
	        theme_name ? theme_find(theme_name, err) : own_theme(padi, id, err);

	if (!theme)
		return -1;
	pack_exact(&args, "id", id);
	if (lines)
		pack_int(&args, "lines", lines);
	if (link_call(padi, VERB_CELLS, &args, LINK_ANSWER_MS, &reply, err) < 0)
		return -1;
	if (reply.body)
		msgpack_pack_object(&packer, *reply.body);
	if (draw(buf_bytes(&cells), theme->name, &out->png, err) < 0) {
		picture_free(out);
		return -1;
	}
	AUTO(freep) char *whole_id = value_strdup(reply.body, "id");
	id_copy(out->id, whole_id ? whole_id : "");
	out->cols = value_int(reply.body, "cols", 0);
	out->rows = value_int(reply.body, "rows", 0);
	return 0;
}
