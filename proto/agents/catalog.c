#include "proto/agents/catalog.h"

#include <ctype.h>
#include <errno.h>
#include <strings.h>

#include "proto/agents/builtin.h"
#include "proto/config/ini_file.h"
#include "proto/config/ini_lines.h"
#include "proto/endpoint/home.h"
#include "proto/lib/file.h"

#define SUFFIX ".ini"
enum { KIND_MAX = 40 };

char *catalog_folder(void)
{
	return home_path("XDG_CONFIG_HOME", ".config", "kolu/agents");
}

struct definition *catalog_find(const struct catalog *catalog, const char *kind)
{
	for (size_t i = 0; catalog && i < catalog->count; i++)
		if (streq(catalog->items[i]->kind, kind))
			return catalog->items[i];
	return NULL;
}

/* The name up to its first dot, in lower case; NULL if that cannot be a kind. The caller frees. */
static char *kind_of_file(const char *path, struct strv *problems)
{
	char *kind = xstrndup(basename(path), strcspn(basename(path), "."));

	for (char *at = kind; *at; at++)
		*at = (char)tolower((uint8_t)*at);
	if (isalnum((uint8_t)*kind) && strlen(kind) <= KIND_MAX &&
	    !kind[strspn(kind, "abcdefghijklmnopqrstuvwxyz0123456789-_")])
		return kind;
	ini_add_problem(
	        problems, path, 0,
	        "its name is the agent's kind, so it may have only letters, digits, - and _, "
	        "and at most %d, before " SUFFIX,
	        KIND_MAX);
	free(kind);
	return NULL;
}

/* Gives `same` if the file has its text. */
static struct definition *read_file(const char *kind, const char *path, struct definition *same,
                                    struct strv *problems)
{
	AUTO(buf_free) struct buf text = { 0 };
	int rc = ini_file_read(path, &text);

	if (rc < 0) {
		ini_add_problem(problems, path, 0, "not read: %s", ini_file_error(rc));
		return NULL;
	}
	if (same && streq_ptr(same->file, path) &&
	    bytes_equal(bytes_of(same->text), buf_bytes(&text)))
		return same;
	return definition_parse(kind, path, buf_bytes(&text), problems);
}

struct definition *catalog_read_file(const char *path, struct strv *problems)
{
	AUTO(freep) char *kind = kind_of_file(path, problems);

	return kind ? read_file(kind, path, NULL, problems) : NULL;
}

static void add(struct catalog *catalog, struct definition *definition)
{
	catalog->items = xgrow(catalog->items, catalog->count, sizeof(struct definition *));
	catalog->items[catalog->count++] = definition;
}

static void add_file(const char *path, const struct catalog *earlier, struct catalog *out)
{
	const char *suffix = strchrnul(basename(path), '.');
	AUTO(freep) char *kind = kind_of_file(path, &out->problems);

	if (!kind)
		return;
	struct definition *before = catalog_find(earlier, kind), *twin = catalog_find(out, kind);

	if (strcasecmp(suffix, SUFFIX) != 0) {
		ini_add_problem(&out->problems, path, 0, "not read: its name must be %s" SUFFIX,
		                kind);
	} else if (twin) {
		ini_add_problem(&out->problems, path, 0, "not read: %s defines %s already",
		                basename(twin->file), kind);
	} else {
		struct definition *now = read_file(kind, path, before, &out->problems);

		if (now || (before && before->file))
			add(out, now ? now : before);
	}
}

/* Editors leave files such as .pi.ini.swp, pi.ini~ and pi.ini.bak. Notepad makes pi.ini.txt. */
static bool is_meant_as_definition(const char *name)
{
	const char *last = strrchr(name, '.');

	return *name != '.' && last &&
	       (!strcasecmp(last, SUFFIX) || strcasestr(name, SUFFIX ".txt"));
}

static void add_folder(const char *folder, const struct catalog *earlier, struct catalog *out)
{
	AUTO(strv_free) struct strv names = { 0 };
	int rc = file_list(folder, &names), files = 0;

	if (rc < 0 && rc != -ENOTDIR)
		ini_add_problem(&out->problems, folder, 0, "not read: %s", strerror(-rc));
	strv_sort(&names);
	for (size_t i = 0; i < names.count; i++) {
		AUTO(freep) char *path = xasprintf("%s/%s", folder, names.items[i]);

		if (!is_meant_as_definition(names.items[i]))
			continue;
		if (++files > CATALOG_FILES_MAX) {
			ini_add_problem(&out->problems, path, 0,
			                "not read, nor are those after it: the limit is %d files",
			                CATALOG_FILES_MAX);
			return;
		}
		add_file(path, earlier, out);
	}
}

void catalog_read(const char *folder, const struct catalog *earlier, struct catalog *out)
{
	if (folder)
		add_folder(folder, earlier, out);
	for (const struct builtin_definition *b = builtin_definitions; b->kind; b++) {
		struct definition *definition = catalog_find(earlier, b->kind);

		if (catalog_find(out, b->kind))
			continue;
		if (!definition || definition->file)
			definition =
			        definition_parse(b->kind, NULL, bytes_of(b->text), &out->problems);
		if (definition)
			add(out, definition);
	}
}

static void add_program(void *programs, const struct ini_line *line)
{
	if (!line->problem && streq(line->section, "agent") && streq(line->name, "program"))
		strv_add_once(programs, line->value);
}

void catalog_list_programs(const char *folder, struct strv *out)
{
	AUTO(catalog_free) struct catalog own = { 0 };

	if (folder)
		add_folder(folder, NULL, &own);
	for (size_t i = 0; i < own.count; i++)
		strv_add_once(out, own.items[i]->program);
	for (const struct builtin_definition *b = builtin_definitions; b->kind; b++)
		if (!catalog_find(&own, b->kind))
			ini_lines_parse(bytes_of(b->text), add_program, out);
	strv_sort(out);
}

void catalog_free(struct catalog *catalog)
{
	for (size_t i = 0; i < catalog->count; i++)
		definition_freep(&catalog->items[i]);
	free(catalog->items);
	strv_free(&catalog->problems);
	*catalog = (struct catalog){ 0 };
}
