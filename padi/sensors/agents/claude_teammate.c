#include "padi/sensors/agents/claude_teammate.h"

#include "padi/sensors/agents/transcript_pairing.h"

enum {
	HEAD_BYTES = MIB,      /* the first prompt ends within this */
	FOLDER_NAME_MAX = 200, /* a longer name is cut, and gets a hash */
};

struct teammate_search {
	const char *team, *name;
	int64_t began_at; /* the time of the first row with those names; 0 if there is none */
};

static void match_row(void *context, const json_t *row)
{
	struct teammate_search *s = context;

	if (!s->began_at && json_get_is(row, "teamName", s->team) &&
	    json_get_is(row, "agentName", s->name))
		s->began_at = json_get_time(row, "timestamp");
}

/* The folder of the working directory's transcripts, which may not exist yet. The caller frees. */
static char *project_folder(const char *home, const char *directory)
{
	AUTO(buf_free) struct buf name = { 0 };

	agent_path_add_directory(directory, &name);
	AUTO(freep)
	char *pattern = xasprintf("projects/%.*s%s", FOLDER_NAME_MAX, buf_str(&name),
	                          name.len > FOLDER_NAME_MAX ? "*" : "");
	AUTO(strv_free) struct strv found = agent_path_glob_in(home, pattern);

	return found.count ? xstrdup(found.items[0]) : xasprintf("%s/%s", home, pattern);
}

/* It searches again when a turn is missing from the conversation, as after /clear. */
void claude_teammate_select(struct agent_files *af, const char *home)
{
	const struct teammate_search wanted = { .team = strv_after(&af->proc.argv, "--team-name"),
		                                .name = strv_after(&af->proc.argv,
		                                                   "--agent-name") };
	int64_t newest_at = af->proc.started_at;
	char *newest = NULL;

	if (!wanted.team || !wanted.name ||
	    !transcript_pairing_is_unmatched(&af->transcript.facts, af->input.turn))
		return;
	AUTO(freep) char *folder = project_folder(home, af->proc.directory);

	agent_files_watch(af, folder);
	AUTO(strv_free) struct strv files = agent_path_glob_in(folder, "*.jsonl");

	for (size_t i = 0; i < files.count; i++) {
		struct teammate_search search = wanted;

		if (agent_files_is_recent(af, files.items[i]))
			jsonl_read_until(files.items[i], HEAD_BYTES, match_row, &search);
		if (search.began_at > newest_at) {
			newest_at = search.began_at;
			newest = files.items[i];
		}
	}
	if (!newest)
		return;
	const char *file = basename(newest);
	AUTO(freep) char *id = xstrndup(file, strlen(file) - strlen(".jsonl"));

	if (transcript_select_file(&af->transcript, id, newest))
		af->reason = "its rows have the teammate's name and team";
}
