#include "proto/endpoint/systemd_units.h"

#include <errno.h>
#include <unistd.h>

#include "proto/endpoint/child.h"
#include "proto/endpoint/home.h"
#include "proto/lib/clock.h"
#include "proto/lib/file.h"

const char *units_service(enum daemon daemon)
{
	return daemon == DAEMON_PADI ? "padi.service" : "kaval.service";
}

char *units_path(const char *name)
{
	AUTO(freep) char *relative = xasprintf("systemd/user/%s", name);

	return home_path("XDG_CONFIG_HOME", ".config", relative);
}

char *units_assignment(const char *name, const char *value)
{
	struct buf line = { 0 };

	buf_printf(&line, "Environment=\"%s=", name);
	for (const uint8_t *at = (const uint8_t *)value; *at; at++) {
		if (*at == '%')
			buf_puts(&line, "%%");
		else if (*at < ' ' || *at == 0x7f || *at == '"' || *at == '\\')
			buf_printf(&line, "\\x%02x", *at);
		else
			buf_byte(&line, *at);
	}
	buf_puts(&line, "\"\n");
	return buf_str(&line);
}

bool units_are_for(const struct root *root)
{
	AUTO(freep) char *settings = units_path("padi.service" UNITS_SETTINGS);
	AUTO(buf_free) struct buf text = { 0 };

	if (settings && file_read(settings, MIB, &text) == 0) {
		AUTO(freep) char *line = units_assignment("KOLU_PADI_STATE_DIR", root->path);

		return strstr(buf_str(&text), line);
	}
	return root_is_default(root);
}

bool units_are_installed(const struct root *root)
{
	AUTO(freep) char *enabled = units_path(UNITS_ENABLED), *own = units_path("padi.service");

	return ((enabled && (access(enabled, F_OK) == 0 || access(own, F_OK) == 0)) ||
	        access("/etc/systemd/user/" UNITS_ENABLED, F_OK) == 0) &&
	       units_are_for(root);
}

/* A login by su or cron has no XDG_RUNTIME_DIR, though the manager may be running. */
static bool find_manager(struct strv *env)
{
	const char *given = getenv("XDG_RUNTIME_DIR");
	AUTO(freep)
	char *runtime =
	        given && *given == '/' ? xstrdup(given) : xasprintf("/run/user/%u", geteuid());
	AUTO(freep) char *socket = xasprintf("%s/systemd/private", runtime);
	const char *path = getenv("PATH");
	AUTO(freep) char *wider = xasprintf("%s:/usr/bin:/bin", path ? path : "");

	strv_add_all(env, environ);
	env_set(env, "XDG_RUNTIME_DIR", runtime);
	env_set(env, "PATH", wider);
	return access(socket, F_OK) == 0;
}

int units_run(const char *program, const char *const *words, int64_t deadline_ms, struct buf *out,
              struct error *err)
{
	AUTO(child_result_free) struct child_result result = { 0 };
	AUTO(strv_free) struct strv argv = { 0 }, env = { 0 };

	if (!find_manager(&env))
		return FAIL(err, ERR_NO_MANAGER, "this login has no systemd user manager");
	strv_add(&argv, program);
	strv_add(&argv, "--user");
	strv_add_all(&argv, (char *const *)words);
	const struct child_request request = {
		.argv = (const char *const *)argv.items,
		.env = &env,
		.timeout_ms = clock_left_ms(deadline_ms),
		.output_max = MIB,
	};
	if ((errno = -child_run(&request, &result)))
		return FAIL_SYSTEM(err, "%s --user %s", program, *words);
	const char *errors = buf_str(&result.err);
	if (result.status)
		return FAIL(err, ERR_MANAGER, "%s --user %s: %.*s", program, *words,
		            (int)strcspn(errors, "\n"), errors);
	if (out)
		buf_add(out, buf_bytes(&result.out).ptr, result.out.len);
	return 0;
}

int units_start(enum daemon daemon, int64_t deadline_ms, struct error *err)
{
	return units_run("systemctl", WORDS("start", "--job-mode=fail", units_service(daemon)),
	                 deadline_ms, NULL, err);
}
