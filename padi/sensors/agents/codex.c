/* What codex.ini cannot say: which of Codex's rollout files is a terminal's. They are written by a
 * daemon that all its terminals share, unless it runs with --no-daemon.
 *
 * Codex calls a conversation a thread, and its file a rollout. A thread's first rollout is
 * sessions/Y/M/D/rollout-TIME-THREAD.jsonl. Each rewind starts another,
 * rollout-TIME-THREAD_ROLLOUT.jsonl, and the newest is the one in use. After a rewind or a fork the
 * new file does not repeat the history, but names the rollout that has it. An unused rollout is
 * compressed, and has the suffix ".zst", until its thread is resumed. */
#include <limits.h>
#include <unistd.h>

#include "padi/base/text.h"
#include "padi/sensors/agents/reader.h"
#include "padi/sensors/agents/transcript_pairing.h"
#include "padi/sensors/agents/transcript_rules.h"
#include "proto/lib/id.h"

#define INDEX "session_index.jsonl"

enum { TIME_LEN = sizeof "2026-01-02T03-04-05-" - 1, ANCESTORS_MAX = 16 };

/* Select the thread that a rollout belongs to. Returns false if path is not a rollout's. */
static bool select_rollout(struct transcript *t, const char *path)
{
	const char *name = basename(path), *suffix = strstr(name, ".jsonl");
	size_t id_at = strlen("rollout-") + TIME_LEN;

	if (!starts_with(name, "rollout-") || !suffix || suffix < name + id_at + ID_LEN ||
	    !word_in(suffix, ".jsonl .jsonl.zst"))
		return false;
	AUTO(freep) char *id = xstrndup(name + id_at, ID_LEN);
	AUTO(freep) char *plain = xasprintf("%.*s.jsonl", (int)(suffix - path), path);
	return transcript_select_file(t, id, plain);
}

/* The rollouts of one thread, or of all if id is NULL, oldest first. */
static struct strv list_rollouts(const char *home, const char *id)
{
	AUTO(freep) char *pattern = xasprintf("sessions/*/*/*/rollout-*%s*.jsonl*", id ? id : "");

	return !id || id_valid(bytes_of(id)) ? agent_path_glob_in(home, pattern)
	                                     : (struct strv){ 0 };
}

/* Fill the empty *out from the nearest ancestor of the rollout that has a prompt. */
static void read_ancestors(const struct definition *definition, const char *home,
                           const char *rollout, struct transcript *out)
{
	AUTO(freep) char *path = xstrdup(rollout);

	for (int i = 0; i < ANCESTORS_MAX && path && !out->facts.prompt_at; i++) {
		AUTO(json_decrefp) json_t *first = jsonl_first(path);
		/* Despite its name, this is the id at the end of a rollout's file name. */
		const char *id = json_get_text(first, "payload.history_base.thread_id");
		AUTO(freep) char *pattern = xasprintf("sessions/*/*/*/rollout-*%s.jsonl", id);
		AUTO(strv_free) struct strv found = { 0 };

		if (id_valid(bytes_of(id)))
			found = agent_path_glob_in(home, pattern);
		text_set(&path, found.count ? found.items[0] : NULL);
		if (path)
			transcript_rules_read_until(
			        definition, path,
			        json_get_count(first, "payload.history_base.end_byte_offset"), out);
	}
}

static void read_name(void *facts, const json_t *row)
{
	struct transcript_facts *f = facts;

	if (json_get_is(row, "id", f->id))
		TEXT_SET_LINE(f->name, json_get_text(row, "thread_name"));
}

/* Read what is new in a thread's rollout, and its name from the index. */
static void follow(const struct agent_files *af, struct transcript *t, const char *home)
{
	AUTO(freep) char *index = xasprintf("%s/" INDEX, home);
	AUTO(transcript_free) struct transcript before = { 0 };

	transcript_rules_follow(af->proc.cli.definition, t);
	jsonl_follow(&t->side_position, index, read_name, &t->facts);
	if (t->facts.prompted)
		return;
	read_ancestors(af->proc.cli.definition, home, t->path, &before);
	if (before.facts.prompt_at) {
		const char *words = transcript_turn_last_words(before.turns.at);

		transcript_prompt(t, before.facts.prompt_at, before.turns.at[0].prompt);
		transcript_reply(t, before.facts.changed_at, words ? words : "");
		transcript_end(t, before.facts.changed_at, OUTCOME_DONE);
		TEXT_SET_LINE(t->facts.model, before.facts.model);
		t->facts.tokens = before.facts.tokens;
	}
	t->facts.prompted = true; /* any thread that has a rollout can be resumed */
}

struct thread_search {
	struct transcript_pairing pairing;
	const char *home;
	struct strv threads;  /* the ids of the threads that are in use */
	struct strv rollouts; /* the newest rollout of each */
	bool is_writer;       /* the process writes its own thread, without the daemon */
};

static void thread_search_free(struct thread_search *s)
{
	transcript_pairing_free(&s->pairing);
	strv_free(&s->threads);
	strv_free(&s->rollouts);
}

/* When the daemon loaded the thread, or 0 if it has not. A resume writes no other file. */
static int64_t locked_at(const char *home, const char *id)
{
	AUTO(freep) char *lock = xasprintf("%s/thread-writer-locks/%s.lock", home, id);

	return agent_files_mtime(lock);
}

/* paths is sorted, so the newest rollout of a thread is met first. */
static void add_threads(struct thread_search *s, const struct strv *paths)
{
	for (size_t i = paths->count; i-- > 0;) {
		AUTO(transcript_free) struct transcript t = { 0 };
		const char *path = paths->items[i];

		if (select_rollout(&t, path) && !strv_has(&s->threads, t.facts.id) &&
		    (locked_at(s->home, t.facts.id) ||
		     agent_files_is_recent(s->pairing.files, path))) {
			strv_add(&s->threads, t.facts.id);
			strv_add(&s->rollouts, t.path);
		}
	}
}

/* Without the daemon, the candidates are only the rollouts that the process has open. */
static void list_threads(struct thread_search *s)
{
	AUTO(freep) char *folder = xasprintf("/proc/%d/fd", s->pairing.files->proc.inner.pid);
	AUTO(strv_free) struct strv links = agent_path_glob_in(folder, "*"), paths = { 0 };

	for (size_t i = 0; i < links.count; i++) {
		char path[PATH_MAX] = "";

		if (readlink(links.items[i], path, sizeof path - 1) > 0)
			strv_add(&paths, path);
		s->is_writer |= strstr(path, "/thread-writer-locks/") &&
		                strlen(basename(path)) == ID_LEN + strlen(".lock");
	}
	strv_sort(&paths);
	add_threads(s, &paths);
	s->is_writer |= s->rollouts.count > 0;
	if (!s->is_writer) {
		AUTO(strv_free) struct strv all = list_rollouts(s->home, NULL);

		add_threads(s, &all);
	}
}

static void offer(struct thread_search *s, const char *path)
{
	AUTO(transcript_free) struct transcript t = { 0 };

	if (!select_rollout(&t, path) || !transcript_pairing_wants(&s->pairing, t.facts.id))
		return;
	int64_t opened_at = locked_at(s->home, t.facts.id);
	if (!opened_at && !s->pairing.is_unmatched)
		return;
	AUTO(json_decrefp) json_t *first = jsonl_first(path);
	/* An attached thread is a /side chat, which counts as its parent. */
	if (json_get(first, "payload.source.subagent") ||
	    json_is_true(json_get(first, "payload.attached_thread")))
		return;
	follow(s->pairing.files, &t, s->home);
	t.opened_at = opened_at;
	TEXT_SET_LINE(t.parent, json_get_text(first, "payload.forked_from_id"));
	transcript_pairing_offer(&s->pairing, &t);
}

/* A new thread has a lock file at once, but no rollout until its first prompt. */
static void offer_new_threads(struct thread_search *s)
{
	AUTO(strv_free)
	struct strv locks = agent_path_glob_in(s->home, "thread-writer-locks/*.lock");

	for (size_t i = 0; i < locks.count; i++) {
		const char *name = basename(locks.items[i]);
		AUTO(freep) char *id = xstrndup(name, strcspn(name, "."));

		if (!strv_has(&s->threads, id))
			transcript_pairing_offer_new(&s->pairing,
			                             agent_files_mtime(locks.items[i]));
	}
}

/* Until a thread's first prompt, only the screen shows that it is in a worktree that Codex made.
 * Those are at worktrees/NAME/REPOSITORY. */
static void find_worktree(struct thread_search *s, struct agent_files *af)
{
	AUTO(strv_free) struct strv paths = agent_path_glob_in(s->home, "worktrees/*/*/.git");

	for (size_t i = paths.count; i-- > 0;) {
		const char *path = paths.items[i];
		AUTO(freep) char *worktree = xstrndup(path, strlen(path) - strlen("/.git"));
		const char *below = worktree + strlen(s->home);
		AUTO(freep) char *name = xstrndup(below, (size_t)(strrchr(below, '/') - below));

		if (agent_files_is_recent(af, path) &&
		    text_match_screen(&s->pairing.screen, name, TEXT_MATCH_MIN))
			agent_files_chdir(af, worktree);
	}
}

static void pair(struct agent_files *af, const char *home)
{
	AUTO(thread_search_free) struct thread_search s = { .home = home };
	struct transcript *t = &af->transcript;

	if (!transcript_pairing_start(&s.pairing, af))
		return;
	list_threads(&s);
	/* A rewind stays in the same thread, but continues in a new rollout. */
	for (size_t i = 0; i < s.threads.count; i++)
		if (streq(s.threads.items[i], t->facts.id) &&
		    text_set(&t->path, s.rollouts.items[i]))
			follow(af, t, home);
	t->opened_at = locked_at(home, t->facts.id);
	if (s.is_writer && s.rollouts.count == 1 && !*t->facts.id && !af->left_prompt_at &&
	    select_rollout(t, s.rollouts.items[0])) {
		af->reason = "its process holds the file open";
		return;
	}
	for (size_t i = 0; i < s.rollouts.count; i++)
		offer(&s, s.rollouts.items[i]);
	offer_new_threads(&s);
	if (!*t->facts.id || transcript_pairing_is_new(&s.pairing))
		find_worktree(&s, af);
	transcript_pairing_decide(&s.pairing);
}

static void read_files(struct agent_files *af)
{
	AUTO(freep) char *home = agent_files_home(af);
	AUTO(freep) char *index = xasprintf("%s/" INDEX, home);
	const char *named_id = af->proc.cli.conversation;
	struct transcript *t = &af->transcript;

	if (!t->path && *named_id) {
		AUTO(strv_free) struct strv paths = list_rollouts(home, named_id);

		for (size_t i = paths.count; i-- > 0 && !t->path;)
			if (select_rollout(t, paths.items[i]))
				af->reason = agent_files_named_reason(af);
	}
	if (t->path)
		follow(af, t, home);
	pair(af, home);
	if (!t->path)
		return;
	agent_files_watch(af, t->path);
	agent_files_watch(af, index);
	follow(af, t, home);
	/* After `codex resume ID -C DIR`, the rollout has the old directory until it is written. */
	if (af->flag_directory && streq(t->facts.id, named_id) &&
	    !agent_files_is_recent(af, t->path))
		text_set(&t->directory, af->flag_directory);
}

const struct reader reader_codex = { .read_files = read_files };
