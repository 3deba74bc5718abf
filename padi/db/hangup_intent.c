#include "padi/db/hangup_intent.h"

#include <inttypes.h>
#include <stdio.h>
#include <unistd.h>

#include "padi/base/state_root.h"
#include "padi/db/screen_file.h"
#include "proto/lib/file.h"

#define VERSION "1"

enum { FOLDER_STATE, FOLDER_RUNTIME, FOLDERS };

static const char *const ACTIONS[] = {
	[HANGUP_KILL] = "kill", [HANGUP_SLEEP] = "sleep", [HANGUP_PARK] = "park"
};

static char *folders[FOLDERS]; /* that of FOLDER_RUNTIME may be NULL */

void hangup_intents_free(struct hangup_intents *list)
{
	free(list->items);
	*list = (struct hangup_intents){ 0 };
}

void hangup_intent_init(void)
{
	folders[FOLDER_STATE] = xasprintf("%s/pending", state_root.machine);
	if (state_root.sockets)
		folders[FOLDER_RUNTIME] = xasprintf("%s/pending", state_root.sockets);
}

static char *name_of(const struct hangup_intent *intent)
{
	return xasprintf(VERSION ".%s.%s.%" PRId32 ".%" PRIu64 ".%s", intent->id,
	                 ACTIONS[intent->action], intent->root.pid, intent->root.start_ticks,
	                 intent->boot_id);
}

/* The inverse of name_of. Returns false for any other name. */
static bool parse(const char *name, struct hangup_intent *out)
{
	enum { VERSION_FIELD, ID_FIELD, ACTION_FIELD, PID_FIELD, TICKS_FIELD, BOOT_FIELD, FIELDS };
	AUTO(freep) char *copy = xstrdup(name);
	char *rest = copy, *fields[FIELDS];

	for (size_t i = 0; i < FIELDS; i++)
		if (!(fields[i] = strsep(&rest, ".")))
			return false;
	*out = (struct hangup_intent){ .root.pid = (int32_t)strtol(fields[PID_FIELD], NULL, 10),
		                       .root.start_ticks =
		                               strtoull(fields[TICKS_FIELD], NULL, 10) };
	id_copy(out->id, fields[ID_FIELD]);
	id_copy(out->boot_id, fields[BOOT_FIELD]);
	for (enum hangup action = HANGUP_KILL; action < COUNT(ACTIONS); action++)
		if (streq(fields[ACTION_FIELD], ACTIONS[action]))
			out->action = action;
	if (!out->action || !id_valid(bytes_of(out->id)) || out->root.pid < 0)
		return false;
	AUTO(freep) char *expected = name_of(out);
	return streq(name, expected);
}

int hangup_intent_write(const struct hangup_intent *intent)
{
	AUTO(freep) char *name = name_of(intent);
	int rc = file_create_empty(folders[FOLDER_STATE], name);

	if (rc == 0)
		return 0;
	/* If no inode is free, reuse the saved screen's, which a kill removes anyway. */
	if (intent->action == HANGUP_KILL) {
		AUTO(freep) char *screen = screen_file_path(intent->id);
		AUTO(freep) char *path = xasprintf("%s/%s", folders[FOLDER_STATE], name);

		if (rename(screen, path) == 0)
			return 0;
	}
	return folders[FOLDER_RUNTIME] && file_create_empty(folders[FOLDER_RUNTIME], name) == 0
	               ? 0
	               : rc;
}

void hangup_intent_sync(void)
{
	file_sync(folders[FOLDER_STATE]);
}

int hangup_intent_remove(const char *id)
{
	AUTO(freep) char *prefix = xasprintf(VERSION ".%s.", id);
	int rc = file_remove_prefixed(folders[FOLDER_STATE], prefix);

	if (rc < 0 || !folders[FOLDER_RUNTIME])
		return rc;
	rc = file_remove_prefixed(folders[FOLDER_RUNTIME], prefix);
	rmdir(folders[FOLDER_RUNTIME]); /* so that its parent can be removed at exit */
	return rc;
}

int hangup_intent_list(struct hangup_intents *out)
{
	AUTO(strv_free) struct strv names = { 0 };
	struct hangup_intent intent;
	int rc = 0;

	for (size_t i = 0; i < FOLDERS; i++) {
		int listed = folders[i] ? file_list(folders[i], &names) : 0;

		rc = rc ? rc : listed;
	}
	for (size_t i = 0; i < names.count; i++) {
		if (!parse(names.items[i], &intent))
			continue;
		out->items = xrealloc(out->items, (out->count + 1) * sizeof *out->items);
		out->items[out->count++] = intent;
	}
	return rc;
}
