/* What gemini.ini cannot say: which file under tmp/PROJECT/ is a terminal's conversation, and
 * whether Gemini CLI has loaded it. */
#include <limits.h>

#include "padi/base/text.h"
#include "padi/sensors/agents/reader.h"
#include "padi/sensors/agents/transcript_pairing.h"
#include "padi/sensors/agents/transcript_rules.h"
#include "proto/lib/file.h"

enum { SHORT_ID_LEN = 8 };

/* Another Gemini CLI that starts in the same directory deletes a file that has had no prompt yet.
 * It is then written without its first row, and only its name has the start of its id. */
static bool select_file(struct transcript *t, const char *path)
{
	AUTO(json_decrefp) json_t *first = jsonl_first(path);
	const char *end = strrchr(path, '-') + 1;
	AUTO(freep) char *short_id = xstrndup(end, strcspn(end, "."));
	bool is_headless = json_get(first, "type") || json_get(first, "$set");

	return !json_get_is(first, "kind", "subagent") &&
	       transcript_select_file(t, is_headless ? short_id : json_get_text(first, "sessionId"),
	                              path);
}

static void pair(struct agent_files *af, const char *chats)
{
	AUTO(transcript_pairing_free) struct transcript_pairing p = { 0 };

	if (!transcript_pairing_start(&p, af))
		return;
	if (af->input.window.since_at) /* the files may be written after the screen changes */
		agent_files_watch(af, chats);
	AUTO(strv_free) struct strv paths = agent_path_glob_in(chats, "session-*.jsonl");

	for (size_t i = paths.count; i-- > 0;) {
		AUTO(transcript_free) struct transcript t = { 0 };
		const char *path = paths.items[i];
		bool is_likely =
		        p.is_unmatched
		                ? agent_files_is_recent(af, path)
		                : transcript_pairing_may_switch_to(&p, agent_files_mtime(path), "");

		if (is_likely && select_file(&t, path) &&
		    transcript_pairing_wants(&p, t.facts.id)) {
			transcript_rules_follow(af->proc.cli.definition, &t);
			transcript_pairing_offer(&p, &t);
		}
	}
	if (transcript_pairing_decide(&p)) {
		agent_files_watch(af, af->transcript.path);
		af->loaded = true;
	}
}

/* The folder of the project's conversations, or NULL if there is none yet. A project's folder has a
 * marker file that holds its directory. The caller frees. */
static char *find_chats(const struct agent_files *af)
{
	const char *current = af->transcript.path;

	if (current)
		return xstrndup(current, (size_t)(strrchr(current, '/') - current));
	AUTO(freep) char *home = agent_files_home(af);
	AUTO(strv_free) struct strv markers = agent_path_glob_in(home, "tmp/*/.project_root");

	for (size_t i = markers.count; i-- > 0;) {
		AUTO(buf_free) struct buf root = { 0 };
		const char *path = markers.items[i];

		if (file_read(path, PATH_MAX, &root) == 0 &&
		    streq(buf_str(&root), af->proc.directory))
			return xasprintf("%.*s/chats", (int)(strrchr(path, '/') - path), path);
	}
	return NULL;
}

/* Gemini CLI says Ready, and accepts a prompt, before it has loaded the conversation to resume.
 * Such a prompt goes to an empty conversation, and the resume fails. So it counts as loading until
 * it has written the id to the file again. */
static void read_files(struct agent_files *af)
{
	AUTO(freep) char *chats = find_chats(af);
	const struct agent_invocation *cli = &af->proc.cli;
	struct transcript *t = &af->transcript;
	bool followed = t->path;
	unsigned reopenings = t->reopenings;

	if (chats && !t->path && strlen(cli->conversation) > SHORT_ID_LEN) {
		AUTO(freep) char *named = xasprintf("session-*-%.8s.jsonl", cli->conversation);
		AUTO(strv_free) struct strv paths = agent_path_glob_in(chats, named);

		/* A resume briefly makes a second file with the same id. The older one, which is
		 * chosen last, is the conversation. */
		for (size_t i = paths.count; i-- > 0;)
			if (select_file(t, paths.items[i]))
				af->reason = agent_files_named_reason(af);
	}
	if (t->path) {
		agent_files_watch(af, t->path);
		transcript_rules_follow(cli->definition, t);
	}
	if (chats)
		pair(af, chats);
	/* If a resume finds nothing to tidy, no row with the time follows. */
	af->loaded |= (followed && t->reopenings > reopenings) ||
	              t->updated_at > af->proc.started_at ||
	              (t->is_reopening && agent_files_mtime(t->path) > af->proc.started_at);
	t->facts.is_unresumable = strlen(t->facts.id) == SHORT_ID_LEN;
	t->facts.loading = cli->resumes && !af->loaded;
}

const struct reader reader_gemini = { .read_files = read_files };
