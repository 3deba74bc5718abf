#include "proto/endpoint/login_env.h"

#include <stdio.h>
#include <sys/stat.h>
#include <unistd.h>

#include "proto/lib/file.h"

/* The file holds this header and then the assignments, each terminated by NUL. */
#define DISPLAY_HEAD "kolu-display 1"

static const char *const DISPLAY_VARIABLES[] = { "DISPLAY", "WAYLAND_DISPLAY", "XAUTHORITY",
	                                         "SSH_CONNECTION" };

static char *beside_sockets(const struct root *root, const char *name)
{
	return root->sockets ? xasprintf("%s/%s", root->sockets, name) : NULL;
}

char *login_agent_path(const struct root *root)
{
	return beside_sockets(root, "ssh-agent");
}

void login_export_agent(const struct root *root)
{
	const char *given = getenv("SSH_AUTH_SOCK");
	AUTO(freep) char *link_path = login_agent_path(root);
	/* Resolve the path, so that the symlink cannot point at itself. */
	AUTO(freep) char *agent = given && link_path ? realpath(given, NULL) : NULL;
	struct stat st;

	if (!agent || stat(agent, &st) < 0 || !S_ISSOCK(st.st_mode))
		return;
	AUTO(freep) char *fresh = xasprintf("%s.%d", link_path, getpid());
	if (symlink(agent, fresh) == 0 && rename(fresh, link_path) == 0)
		setenv("SSH_AUTH_SOCK", link_path, true);
	else
		unlink(fresh);
}

void login_export_display(const struct root *root)
{
	AUTO(freep) char *path = beside_sockets(root, "display");
	AUTO(buf_free) struct buf text = { 0 };

	buf_add(&text, DISPLAY_HEAD, sizeof DISPLAY_HEAD);
	for (size_t i = 0; i < COUNT(DISPLAY_VARIABLES); i++) {
		const char *value = getenv(DISPLAY_VARIABLES[i]);

		buf_printf(&text, "%s%s%s", DISPLAY_VARIABLES[i], value ? "=" : "",
		           value ? value : "");
		buf_byte(&text, 0);
	}
	if (path)
		file_replace(path, buf_bytes(&text));
}

void login_display(const struct root *root, struct strv *out)
{
	AUTO(freep) char *path = beside_sockets(root, "display");
	AUTO(buf_free) struct buf file = { 0 };

	if (!path || file_read(path, MIB, &file) < 0 || !streq(buf_str(&file), DISPLAY_HEAD))
		return;
	const char *text = buf_str(&file);
	for (size_t at = sizeof DISPLAY_HEAD; at < file.len; at += strlen(text + at) + 1)
		for (size_t i = 0; i < COUNT(DISPLAY_VARIABLES); i++)
			if (strcspn(text + at, "=") == strlen(DISPLAY_VARIABLES[i]) &&
			    starts_with(text + at, DISPLAY_VARIABLES[i]))
				strv_add(out, text + at);
}

void login_remove_files(const struct root *root)
{
	AUTO(freep)
	char *link_path = login_agent_path(root), *display = beside_sockets(root, "display");

	if (link_path && display) {
		unlink(link_path);
		unlink(display);
	}
}
