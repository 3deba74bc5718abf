/* Find the environment of a login on this host. */
#include <unistd.h>

#include "clients/cli/relay/relay.h"
#include "clients/remote/greeting.h"
#include "proto/endpoint/child.h"
#include "proto/endpoint/launch.h"
#include "proto/lib/clock.h"
#include "proto/lib/fd.h"
#include "proto/wire/message.h"

enum { PROFILE_MS = 5000 };

void relay_send_caller(const struct caller *c)
{
	AUTO(pack_free) struct pack map = { 0 };
	AUTO(buf_free) struct buf out = { 0 };

	pack_exact(&map, "cwd", c->directory);
	pack_exact(&map, "pwd", c->logical);
	caller_pack(c, &map);
	message_notification(&out, "caller", &map);
	greeting_send(NULL);
	fd_write_all(STDOUT_FILENO, buf_bytes(&out));
}

int relay_here(struct error *err)
{
	AUTO(caller_free) struct caller c = { 0 };

	unsetenv("KOLU_RELAY");
	if (caller_here("/", &c, err) < 0)
		return -1;
	relay_send_caller(&c);
	return 0;
}

static bool ask_login_shell(const char *shell, struct caller *out)
{
	AUTO(freep) char *name = xasprintf("-%s", strrchr(shell, '/') + 1);
	AUTO(freep) char *kolu = xasprintf("%s/kolu", launch_directory());
	AUTO(message_reader_free) struct message_reader reader = message_reader_new(true);
	AUTO(message_free) struct message m = { 0 };
	AUTO(strv_free) struct strv argv = { 0 };
	AUTO(child_release) struct child child = { 0 };
	AUTO(closep) int capture = child_capture_new();
	struct greeting greeting;

	strv_add(&argv, name);
	if (!strstr(name, "csh")) /* csh takes -l only as its sole argument */
		strv_add(&argv, "-l");
	strv_add(&argv, "-c");
	strv_add(&argv, "exec \"$KOLU_RELAY\" relay here");
	const struct child_request request = { (const char *const *)argv.items, shell,
		                               .mode = CHILD_BACKGROUND };
	setenv("KOLU_RELAY", kolu, true);
	if (child_start(&request, (int[]){ -1, capture, -1 }, &child) == 0)
		child_wait(&child, clock_now_ms() + PROFILE_MS);
	child_capture_read(capture, &reader.data);
	unsetenv("KOLU_RELAY");
	return greeting_take(&reader.data, &greeting) == 0 &&
	       message_reader_next(&reader, &m) == 0 && caller_read(m.body, out);
}

int relay_login(struct caller *out, struct error *err)
{
	const char *shell = getenv("SHELL");

	return shell && *shell == '/' && ask_login_shell(shell, out) ? 0
	                                                             : caller_here("/", out, err);
}

void relay_adopt_path(void)
{
	AUTO(caller_free) struct caller login = { 0 };
	struct error ignored;

	if (relay_login(&login, &ignored) == 0 && env_get(&login.env, "PATH"))
		setenv("PATH", env_get(&login.env, "PATH"), true);
}
