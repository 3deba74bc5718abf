#include "padi/sensors/agents/retention.h"

#include <errno.h>
#include <fcntl.h>
#include <sys/stat.h>
#include <unistd.h>

#include "padi/base/tree_copy.h"
#include "padi/sensors/agents/agent_files.h"
#include "padi/sensors/agents/jsonl.h"
#include "proto/lib/clock.h"
#include "proto/lib/fd.h"

enum { RECENT_MS = 60 * 60 * 1000, BACKDATE_S = 60 };

struct retention_rule {
	enum reader_id reader;
	bool (*find)(const char *home, const char *id, struct retention_files *out);
	int (*renew)(int transcript);
};

void retention_files_free(struct retention_files *files)
{
	free(files->folder);
	files->folder = NULL;
	strv_free(&files->paths);
}

/* Several files may have one id, as when Gemini CLI resumes; the largest is the conversation.
 * `depth` is the number of names in a transcript's path under its project's folder. */
static bool choose_transcript(const struct strv *paths, int depth, struct retention_files *out)
{
	const char *best = NULL;
	off_t best_size = -1;
	struct stat st;

	for (size_t i = 0; i < paths->count; i++) {
		if (lstat(paths->items[i], &st) == 0 && S_ISREG(st.st_mode) &&
		    st.st_size > best_size) {
			best = paths->items[i];
			best_size = st.st_size;
		}
	}
	if (!best)
		return false;
	const char *slash = best + strlen(best);

	while (depth)
		depth -= *--slash == '/';
	AUTO(freep) char *folder = xstrndup(best, (size_t)(slash - best));

	out->folder = realpath(folder, NULL);
	if (out->folder)
		strv_add(&out->paths, slash + 1);
	return out->folder;
}

static bool find_claude(const char *home, const char *id, struct retention_files *out)
{
	AUTO(freep) char *pattern = xasprintf("projects/*/%s.jsonl", id);
	AUTO(strv_free)
	struct strv paths = agent_path_glob_in(home, pattern);

	if (!choose_transcript(&paths, 1, out))
		return false;
	strv_add(&out->paths, id); /* subagents, and long results of tools */
	return true;
}

/* Claude Code goes by the transcript's mtime. */
static int renew_claude(int transcript)
{
	return futimens(transcript, NULL) < 0 ? -errno : 0;
}

static bool find_gemini(const char *home, const char *id, struct retention_files *out)
{
	AUTO(freep) char *pattern = xasprintf("tmp/*/chats/session-*-%.8s.jsonl", id);
	AUTO(strv_free) struct strv named = agent_path_glob_in(home, pattern);
	AUTO(strv_free) struct strv paths = { 0 };

	for (size_t i = 0; i < named.count; i++) {
		AUTO(json_decrefp) json_t *first = jsonl_first(named.items[i]);

		if (json_get_is(first, "sessionId", id))
			strv_add(&paths, named.items[i]);
	}
	if (!choose_transcript(&paths, 2, out))
		return false;
	strv_add(&out->paths, ".project_root");
	strv_take(&out->paths, xasprintf("chats/%s", id)); /* subagents */
	strv_take(&out->paths, xasprintf("tool-outputs/session-%s", id));
	strv_add(&out->paths, id); /* plans and tasks */
	return true;
}

static void note_update(void *context, const json_t *row)
{
	int64_t at = MAX(json_get_time(row, "lastUpdated"), json_get_time(row, "$set.lastUpdated"));

	if (at)
		*(int64_t *)context = at;
}

/* Gemini CLI goes by the last `lastUpdated` in the file, so this appends the row that it would
 * write itself. The time is a little in the past, as gemini.c takes one that is later than the
 * process's start to mean that the conversation has been loaded. */
static int renew_gemini(int transcript)
{
	AUTO(freep) char *path = xasprintf("/proc/self/fd/%d", transcript);
	off_t size = lseek(transcript, 0, SEEK_END);
	time_t at = clock_epoch_ms() / 1000 - BACKDATE_S;
	int64_t updated_at = 0;
	char row[80], last = '\n';
	struct tm utc;

	jsonl_follow(&(struct jsonl){ 0 }, path, note_update, &updated_at);
	if (clock_epoch_ms() - updated_at < RECENT_MS)
		return 0;
	if (size < 0 || pread(transcript, &last, 1, MAX(size - 1, 0)) < 0)
		return -errno;
	strftime(row, sizeof row, "\n{\"$set\":{\"lastUpdated\":\"%FT%T.000Z\"}}\n",
	         gmtime_r(&at, &utc));
	return fd_write_all(transcript, bytes_of(last == '\n' ? row + 1 : row));
}

static const struct retention_rule *rule_of(const struct definition *definition)
{
	static const struct retention_rule RULES[] = {
		{ READER_CLAUDE_CODE, find_claude, renew_claude },
		{ READER_GEMINI, find_gemini, renew_gemini },
	};

	for (size_t i = 0; definition && i < COUNT(RULES); i++)
		if (definition->reader == RULES[i].reader)
			return &RULES[i];
	return NULL;
}

bool retention_applies(const char *kind)
{
	return rule_of(definitions_find(kind));
}

/* The agent chose the id, which becomes part of paths and patterns. */
bool retention_find(const struct retention_query *query, struct retention_files *out)
{
	const struct definition *definition = definitions_find(query->kind);
	const struct retention_rule *rule = rule_of(definition);
	const char *id = query->session_id;

	if (!rule || !*id || strpbrk(id, "/.*?[\\"))
		return false;
	AUTO(freep) char *home = agent_path_home(definition, query->env, query->directory);

	return rule->find(home, id, out);
}

int retention_renew(const char *kind, const struct retention_files *files)
{
	const struct retention_rule *rule = rule_of(definitions_find(kind));
	AUTO(closep) int folder = tree_open_folder(files->folder, false);
	AUTO(closep)
	int fd = folder < 0 ? folder
	                    : tree_open_file(folder, files->paths.items[0], O_RDWR | O_APPEND);

	return fd < 0 ? fd : rule ? rule->renew(fd) : 0;
}
