/* The requests of the relay that run a child and stream its output: "verb" and "program". */
#include <errno.h>
#include <fcntl.h>
#include <poll.h>
#include <signal.h>
#include <sys/stat.h>
#include <unistd.h>

#include "clients/cli/relay/relay.h"
#include "clients/remote/bundle/bundle.h"
#include "clients/remote/greeting.h"
#include "proto/endpoint/child.h"
#include "proto/endpoint/home.h"
#include "proto/endpoint/launch.h"
#include "proto/lib/fd.h"
#include "proto/lib/process.h"
#include "proto/wire/message.h"

enum { CHUNK = 32 * KIB, NOT_FOUND = 127, NOT_RUNNABLE = 126 };

/* With data NULL, the notification carries the status. */
static int notify(const char *method, const struct bytes *data, int status)
{
	AUTO(pack_free) struct pack params = { 0 };
	AUTO(buf_free) struct buf out = { 0 };

	if (data)
		pack_bin(&params, "data", *data);
	else
		pack_int(&params, "status", status);
	pack_bool(&params, "namesHost", true);
	message_notification(&out, method, &params);
	return fd_write_all(STDOUT_FILENO, buf_bytes(&out));
}

/* Returns false if the client has gone. */
static bool copy_output(int out, int errors)
{
	static const char *const STREAMS[] = { "stdout", "stderr" };
	struct pollfd polled[] = { { out, POLLIN, 0 },
		                   { errors, POLLIN, 0 },
		                   { STDOUT_FILENO, 0, 0 } };
	uint8_t data[CHUNK];

	while (polled[0].fd >= 0 || polled[1].fd >= 0) {
		if (poll(polled, COUNT(polled), -1) < 0 || polled[2].revents)
			return false;
		for (size_t i = 0; i < COUNT(STREAMS); i++) {
			if (!polled[i].revents)
				continue;
			ssize_t n = read(polled[i].fd, data, sizeof data);
			if (n <= 0)
				polled[i].fd = -1;
			else if (notify(STREAMS[i], &(struct bytes){ data, (size_t)n }, 0) < 0)
				return false;
		}
	}
	return true;
}

/* Returns the exit status. If the client leaves first, the child gets signo, unless it is 0. */
static int run(const struct strv *argv, const struct strv *env, int input, int signo,
               struct error *err)
{
	const struct child_request request = { (const char *const *)argv->items, .env = env,
		                               .mode = CHILD_FOREGROUND };
	AUTO(child_release) struct child child = { 0 };
	int out[2], errors[2];

	if (pipe2(out, O_CLOEXEC) < 0 || pipe2(errors, O_CLOEXEC) < 0)
		return FAIL_SYSTEM(err, "cannot run %s", argv->items[0]);
	int rc = child_start(&request, (int[]){ input, out[1], errors[1] }, &child);
	close(out[1]);
	close(errors[1]);
	greeting_send(NULL);
	if (rc < 0) {
		AUTO(freep)
		char *line = xasprintf("kolu: cannot run %s: %s\n", argv->items[0], strerror(-rc));

		notify("stderr", &(struct bytes){ (const uint8_t *)line, strlen(line) }, 0);
		return rc == -ENOENT ? NOT_FOUND : NOT_RUNNABLE;
	}
	if (copy_output(out[0], errors[0]))
		return child_wait(&child, INT64_MAX);
	if (signo)
		process_signal(child.pidfd, signo);
	return 1;
}

int relay_verb(char *const *words, struct error *err)
{
	AUTO(strv_free) struct strv argv = { 0 };

	strv_take(&argv, xasprintf("%s/kolu", launch_directory()));
	strv_add_all(&argv, words);
	relay_adopt_path();
	int status = run(&argv, NULL, -1, 0, err);
	if (status < 0)
		return -1;
	if (status == 0 && *words && streq(*words, "upgrade"))
		bundle_gc();
	notify("exit", NULL, status);
	return 0;
}

int relay_program(char *const *words, struct error *err)
{
	AUTO(caller_free) struct caller login = { 0 };
	AUTO(strv_free) struct strv argv = { 0 };
	AUTO(freep) char *home = home_file(".");

	if (home && chdir(home) < 0)
		return FAIL_SYSTEM(err, "cannot use the directory %s", home);
	if (relay_login(&login, err) < 0)
		return -1;
	const char *path = env_get(&login.env, "PATH"), *shell = env_get(&login.env, "SHELL");
	strv_add_all(&argv, words);
	if (!argv.count)
		strv_add(&argv, shell ? shell : "/bin/sh");
	if (path)
		setenv("PATH", path, true);
	umask(login.umask);
	int status = run(&argv, &login.env, STDIN_FILENO, SIGHUP, err);
	if (status >= 0)
		notify("exit", NULL, status);
	return MIN(status, 0);
}
