#include "clients/cli/setup/unit_files.h"

#include <errno.h>
#include <unistd.h>

#include "clients/common/output.h"
#include "proto/endpoint/launch.h"
#include "proto/endpoint/systemd_units.h"
#include "proto/lib/embed.h"
#include "proto/lib/file.h"

#define MARK "# Written by `kolu setup`, which replaces it. To change it: systemctl --user edit\n"
#define PACKAGED_PROGRAMS "/usr/libexec/kolu"

EMBED(unit_kaval, "packaging/systemd/kaval.service");
EMBED(unit_padi, "packaging/systemd/padi.service");
EMBED(unit_web, "packaging/systemd/kolu-web.service");
EMBED(unit_target, "packaging/systemd/kolu.target");

static const struct unit {
	const char *name, *text;
	/* The variables of this login that the service needs, besides the state root. */
	const char *const *variables;
} UNITS[] = {
	{ "kaval.service", unit_kaval, (const char *const[]){ NULL } },
	{ "padi.service", unit_padi, WORDS("PATH", "XDG_CONFIG_HOME", "KOLU_CONFIG") },
	{ UNITS_WEB, unit_web, WORDS("PATH", "XDG_CONFIG_HOME", "KOLU_CONFIG", "KOLU_SSH") },
	{ UNITS_TARGET, unit_target, NULL },
};

static void add_unit(const struct unit *unit, struct buf *out)
{
	const char *text = unit->text;

	for (const char *at; (at = strstr(text, PACKAGED_PROGRAMS));
	     text = at + strlen(PACKAGED_PROGRAMS)) {
		buf_add(out, text, (size_t)(at - text));
		for (const char *c = launch_directory(); *c; c++)
			buf_add(out, *c == '%' ? "%%" : c, *c == '%' ? 2 : 1);
	}
	buf_puts(out, text);
}

static bool is_packaged(const struct unit *unit)
{
	static const char *const FOLDERS[] = { "/etc/systemd/user", "/usr/local/lib/systemd/user",
		                               "/usr/lib/systemd/user" };
	AUTO(buf_free) struct buf wanted = { 0 }, found = { 0 };

	add_unit(unit, &wanted);
	for (size_t i = 0; i < COUNT(FOLDERS); i++) {
		AUTO(freep) char *path = xasprintf("%s/%s", FOLDERS[i], unit->name);

		if (file_read(path, MIB, &found) == 0)
			break;
	}
	return bytes_equal(buf_bytes(&wanted), buf_bytes(&found));
}

/* What the user's own copy of the unit should hold; nothing if there should be none. */
static void format_own_unit(const struct unit *unit, struct buf *out)
{
	if (is_packaged(unit))
		return;
	buf_puts(out, MARK);
	add_unit(unit, out);
}

static void add_variable(const char *name, const char *text, struct buf *out)
{
	AUTO(freep) char *line = units_assignment(name, text);

	buf_puts(out, line);
}

static void format_settings(const struct unit *unit, const struct root *root, struct buf *out)
{
	AUTO(freep) char *tools = xasprintf("%s/bin:", root->machine);

	buf_puts(out, MARK "[Service]\n");
	add_variable("KOLU_PADI_STATE_DIR", root->path, out);
	for (const char *const *name = unit->variables; *name; name++) {
		const char *text = getenv(*name);

		while (text && starts_with(text, tools)) /* as inside a terminal */
			text += strlen(tools);
		if (text && *text)
			add_variable(*name, text, out);
	}
}

enum file_state { FILE_CURRENT, FILE_OUTDATED, FILE_FOREIGN };

static enum file_state compare(const char *path, struct buf *wanted)
{
	AUTO(buf_free) struct buf found = { 0 };
	int rc = file_read(path, MIB, &found);

	if (rc == -ENOENT || rc == -ENOTDIR)
		return wanted->len ? FILE_OUTDATED : FILE_CURRENT;
	if (!starts_with(buf_str(&found), MARK))
		return FILE_FOREIGN;
	return bytes_equal(buf_bytes(&found), buf_bytes(wanted)) ? FILE_CURRENT : FILE_OUTDATED;
}

static int write_or_remove(const char *path, struct buf *wanted, struct error *err)
{
	AUTO(freep) char *folder = xstrndup(path, (size_t)(strrchr(path, '/') - path));

	if (!wanted->len) {
		if (unlink(path) < 0)
			return FAIL_SYSTEM(err, "cannot remove %s", path);
		if (strstr(path, UNITS_SETTINGS))
			rmdir(folder);
		return 0;
	}
	if ((errno = -file_make_directory(folder)) ||
	    (errno = -file_replace(path, buf_bytes(wanted))))
		return FAIL_SYSTEM(err, "cannot write %s", path);
	return 0;
}

/* Returns 1 if that was a change. */
static int sync_file(const char *name, struct buf *wanted, struct error *err)
{
	AUTO(freep) char *path = units_path(name);
	if (!path)
		return FAIL(err, ERR_SYSTEM, "no home directory: set HOME");
	enum file_state state = compare(path, wanted);

	if (state == FILE_FOREIGN)
		output_progress("left %s as it is: it is your own", path);
	if (state != FILE_OUTDATED)
		return 0;
	if (write_or_remove(path, wanted, err) < 0)
		return -1;
	output_progress("%s %s", wanted->len ? "wrote" : "removed", path);
	return 1;
}

static int check_directory(struct error *err)
{
	for (const char *c = launch_directory(); *c; c++)
		if (strchr("\"'\\\x7f", *c) || (uint8_t)*c < ' ')
			return FAIL(
			        err, ERR_USAGE,
			        "systemd runs no program whose path has a quote, a backslash or a "
			        "control character; move %.600s, or use `make install`",
			        launch_directory());
	return 0;
}

int unit_files_sync(const struct root *root, struct error *err)
{
	int changes = 0;

	if (root && check_directory(err) < 0)
		return -1;
	for (const struct unit *unit = UNITS; unit < UNITS + COUNT(UNITS); unit++) {
		AUTO(freep) char *settings_name = xasprintf("%s" UNITS_SETTINGS, unit->name);
		AUTO(buf_free) struct buf text = { 0 }, settings = { 0 };

		if (root)
			format_own_unit(unit, &text);
		if (root && unit->variables)
			format_settings(unit, root, &settings);
		int first = sync_file(settings_name, &settings, err);
		int second = first < 0 ? -1 : sync_file(unit->name, &text, err);
		if (second < 0)
			return -1;
		changes += first + second;
	}
	return changes;
}

int unit_files_refresh(struct error *err)
{
	int changes = 0;

	for (const struct unit *unit = UNITS; unit < UNITS + COUNT(UNITS); unit++) {
		AUTO(freep) char *path = units_path(unit->name);
		AUTO(buf_free) struct buf text = { 0 };

		format_own_unit(unit, &text);
		if (!path || compare(path, &text) != FILE_OUTDATED)
			continue;
		if (check_directory(err) < 0 || write_or_remove(path, &text, err) < 0)
			return -1;
		changes++;
	}
	return changes;
}

const char *unit_files_outdated(void)
{
	for (const struct unit *unit = UNITS; unit < UNITS + COUNT(UNITS); unit++) {
		AUTO(freep) char *path = units_path(unit->name);
		AUTO(buf_free) struct buf text = { 0 };

		format_own_unit(unit, &text);
		if (path && compare(path, &text) == FILE_OUTDATED)
			return unit->name;
	}
	return NULL;
}
