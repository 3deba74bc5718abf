/* Codex reports by OSC 7501. Its rollout file is written by a daemon that all its terminals share,
 * unless it runs with --no-daemon. */
#include <limits.h>
#include <unistd.h>

#include "padi/base/text.h"
#include "padi/sensors/agents/codex_rollout.h"
#include "padi/sensors/agents/pairing.h"
#include "padi/sensors/agents/relocate.h"

static void read_name(void *facts, const json_t *row)
{
	struct transcript_facts *f = facts;

	if (json_says(row, "id", f->id))
		LINE_SET(f->name, json_text(row, "thread_name"));
}

struct search {
	struct pairing pairing;
	const char *home, *index;
	struct strv rollouts; /* the newest of each thread that is in use */
	struct strv threads;  /* their ids */
	bool writes;          /* the process itself, and no daemon, has a thread's lock */
};

/* When the daemon loaded the thread, or 0 if it is not loaded. To resume writes nothing else. */
static int64_t locked_at(const char *home, const char *id)
{
	AUTO(freep) char *lock = xasprintf("%s/thread-writer-locks/%s.lock", home, id);

	return reading_written_at(lock);
}

/* The newest comes first. */
static void note_rollout(void *search, const char *path)
{
	struct search *s = search;
	AUTO(transcript_free) struct transcript t = { 0 };

	if (codex_rollout_choose(&t, path) && !strv_has(&s->threads, t.facts.id) &&
	    (locked_at(s->home, t.facts.id) || reading_is_recent(s->pairing.reading, path))) {
		strv_add(&s->threads, t.facts.id);
		strv_add(&s->rollouts, t.path);
	}
}

static void note_held(void *held, const char *link)
{
	char path[PATH_MAX] = "";

	if (readlink(link, path, sizeof path - 1) > 0)
		strv_add(held, path);
}

/* Without the daemon, its thread is among those that the process holds open, and until it has
 * opened one it has none. */
static void list_rollouts(struct search *s)
{
	AUTO(freep) char *descriptors = xasprintf("/proc/%d/fd", s->pairing.reading->who.inner.pid);
	AUTO(strv_free) struct strv held = { 0 };

	reading_list(descriptors, "*", note_held, &held);
	texts_sort(&held);
	for (size_t i = held.count; i-- > 0;) {
		note_rollout(s, held.items[i]);
		s->writes |= strstr(held.items[i], "/thread-writer-locks/") &&
		             strlen(basename(held.items[i])) == ID_LEN + strlen(".lock");
	}
	s->writes |= s->rollouts.count > 0;
	if (!s->writes)
		codex_rollout_list(s->home, NULL, note_rollout, s);
}

static void offer(struct search *s, const char *path)
{
	AUTO(transcript_free) struct transcript t = { 0 };

	if (!codex_rollout_choose(&t, path) || !pairing_admits(&s->pairing, t.facts.id))
		return;
	int64_t opened_at = locked_at(s->home, t.facts.id);
	if (!opened_at && !s->pairing.in_doubt)
		return;
	AUTO(json_unref) json_t *first = jsonl_first(path);
	/* The second is a /side chat, which is reached from its parent. */
	if (json_at(first, "payload.source.subagent") ||
	    json_is_true(json_at(first, "payload.attached_thread")))
		return;
	codex_rollout_follow(&t, s->home);
	jsonl_follow(&(struct jsonl){ 0 }, s->index, read_name, &t.facts);
	t.opened_at = opened_at;
	LINE_SET(t.parent, json_text(first, "payload.forked_from_id"));
	pairing_offer(&s->pairing, &t, t.directory);
}

/* A new thread has a lock at once, but no rollout until its first prompt. */
static void offer_lock(void *search, const char *path)
{
	struct search *s = search;
	AUTO(freep) char *id = xstrndup(basename(path), strcspn(basename(path), "."));

	if (!strv_has(&s->threads, id))
		switching_offer_new(&s->pairing.switching, reading_written_at(path));
}

/* A rewind stays in the thread, but goes on in another file. */
static void follow_rewind(const struct search *s, struct transcript *t)
{
	for (size_t i = 0; i < s->threads.count; i++) {
		if (streq(s->threads.items[i], t->facts.id) &&
		    text_set(&t->path, s->rollouts.items[i])) {
			codex_rollout_follow(t, s->home);
			jsonl_follow(&t->side_position, s->index, read_name, &t->facts);
		}
	}
}

/* Until its first prompt, only the screen says that a thread is in a worktree of Codex's making.
 * path is worktrees/NAME/REPOSITORY/.git. */
static void check_worktree(void *search, const char *path)
{
	struct search *s = search;
	struct reading *r = s->pairing.reading;
	AUTO(freep) char *worktree = xstrndup(path, strlen(path) - strlen("/.git"));
	const char *below = worktree + strlen(s->home);
	AUTO(freep) char *name = xstrndup(below, (size_t)(strrchr(below, '/') - below));

	if (reading_is_recent(r, path) &&
	    excerpt_is_shown(&s->pairing.screen, name, EXCERPT_TELLING_BYTES))
		reading_enter(r, worktree);
}

static void pair(struct reading *r, const char *home, const char *index)
{
	struct search s = { .home = home, .index = index };
	struct transcript *t = &r->talk;

	if (!pairing_open(&s.pairing, r))
		return;
	list_rollouts(&s);
	follow_rewind(&s, t);
	t->opened_at = locked_at(home, t->facts.id);
	if (s.writes && s.rollouts.count == 1 && !*t->facts.id && !r->left_prompt_at &&
	    codex_rollout_choose(t, s.rollouts.items[0])) {
		r->basis = "its process holds the file open";
		pairing_cancel(&s.pairing);
	} else {
		for (size_t i = 0; i < s.rollouts.count; i++)
			offer(&s, s.rollouts.items[i]);
		reading_list(home, "thread-writer-locks/*.lock", offer_lock, &s);
		if (!*t->facts.id || switching_outcome(&s.pairing.switching) == SWITCH_TO_NEW)
			reading_list(home, "worktrees/*/*/.git", check_worktree, &s);
		pairing_close(&s.pairing);
	}
	strv_free(&s.rollouts);
	strv_free(&s.threads);
}

static void take_newest(void *reading, const char *path)
{
	struct reading *r = reading;

	if (!r->talk.path && codex_rollout_choose(&r->talk, path))
		r->basis = reading_named_basis(r);
}

static void follow(struct reading *r, const char *home, const char *index)
{
	struct transcript *t = &r->talk;

	if (!t->path)
		return;
	codex_rollout_follow(t, home);
	jsonl_follow(&t->side_position, index, read_name, &t->facts);
}

static void read_files(struct reading *r)
{
	AUTO(freep) char *home = reading_folder(r, "CODEX_HOME", ".codex");
	AUTO(freep) char *index = xasprintf("%s/session_index.jsonl", home);
	struct transcript *t = &r->talk;

	if (!t->path && *r->who.call.conversation)
		codex_rollout_list(home, r->who.call.conversation, take_newest, r);
	follow(r, home, index);
	pair(r, home, index);
	if (!t->path)
		return;
	reading_watch(r, t->path);
	reading_watch(r, index);
	follow(r, home, index);
	/* The rollout has yet to hear of the directory in `codex resume ID -C DIR`. */
	AUTO(freep) char *named = agent_named_directory(&r->who.argv, r->who.directory);
	if (named && streq(t->facts.id, r->who.call.conversation) && !reading_is_recent(r, t->path))
		text_set(&t->directory, named);
}

static enum agent_box find_box(const struct view *v)
{
	/* The chosen line of a menu has the same mark. */
	if (!v->cursor_visible)
		return AGENT_BOX_UNKNOWN;
	if (view_box(v, (const char *const[]){ "! ", NULL }, NULL) != AGENT_BOX_UNKNOWN)
		return AGENT_BOX_DRAFT; /* it would run a prompt as a shell command */
	return view_box(v, (const char *const[]){ "› ", NULL }, NULL);
}

/* Before it resumes a thread it may ask where to work, or whether to unarchive it. It sends no
 * report until that is answered. */
static void read_controls(const struct view *v, struct sign *out)
{
	AUTO(buf_free) struct buf heading = { 0 };
	int y = v->rows - 1;

	while (y > 0 && view_skip(v, y, 0) == v->cols)
		y--;
	if (v->cursor_visible || !view_row_has(v, y, "enter continue · esc"))
		return;
	for (int top = 0; top < y && !heading.len; top++)
		view_words(v, top, 0, v->cols, &heading);
	out->state = AGENT_AWAITING_USER;
	LINE_SET(out->question, buf_str(&heading));
}

const struct adapter adapter_codex = {
	.kind = "codex",
	.program = "codex",
	.package = "@openai/codex",
	.settings = "CODEX_HOME",
	.syntax = {
		.switches = "--all --approve-for-me --cloud --dangerously-bypass-approvals-and-sandbox "
		            "--dangerously-bypass-hook-trust --full-auto --include-non-interactive "
		            "--last --no-alt-screen --no-daemon --oss --search --strict-config "
		            "--worktree --yolo",
		.valued = "--add-dir -a --ask-for-approval -C --cd -c --config --disable --enable --env "
		          "--local-provider -m --model -p --profile --remote --remote-auth-token-env "
		          "-s --sandbox",
		.listed = "-i --image",
		.dropped = "--all -i --image --include-non-interactive --last --worktree",
		.naming = "resume",
		.one_shots = "e exec review",
		.chores = "agents app-server apply archive cloud completion debug delete doctor "
		          "exec-server features help login logout mcp mcp-server migrate-nfs-db "
		          "migrate-rollouts plugin queue remote-control sandbox unarchive update",
		.resume = "resume",
		.directory = "-C --cd",
		.paths = "--add-dir",
	},
	.read = read_files,
	.box = find_box,
	.paired = true,
	.has_daemon = true,
	.read_controls = read_controls,
};
