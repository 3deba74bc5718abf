/* Codex reports by OSC 7501. Its rollout file is written by a daemon that all its terminals share,
 * unless it runs with --no-daemon. */
#include <limits.h>
#include <unistd.h>

#include "padi/base/text.h"
#include "padi/sensors/agents/pairing.h"

static void read_item(struct talk *t, const json_t *item, int64_t at)
{
	const char *type = json_text(item, "type");
	AUTO(buf_free) struct buf words = { 0 };

	talk_gather(json_at(item, "content"), &words);
	if (word_in(type, "function_call custom_tool_call")) {
		AUTO(json_unref)
		json_t *input = jsonl_parse(bytes_of(json_text(item, "arguments")));

		talk_call(t, at, json_text(item, "name"), input);
	} else if (word_in(type, "function_call_output custom_tool_call_output")) {
		if (t->facts.in_turn)
			talk_result(t, at);
	} else if (json_says(item, "role", "assistant")) {
		talk_say(t, at, buf_str(&words));
	} else if (json_says(item, "role", "user") && t->facts.in_turn && *buf_str(&words) != '<') {
		text_set(&t->prompt, buf_str(&words));
	}
}

static void read_event(struct talk *t, const json_t *event, int64_t at)
{
	const char *type = json_text(event, "type");

	if (streq(type, "task_started")) {
		talk_prompt(t, at, "");
	} else if (word_in(type, "task_complete turn_aborted")) {
		talk_say(t, at, json_text(event, "last_agent_message"));
		talk_say(t, at, json_text(event, "error.message"));
		talk_end(t, at);
	} else if (streq(type, "token_count") && json_at(event, "info.last_token_usage")) {
		t->facts.tokens = json_count(event, "info.last_token_usage.input_tokens");
	}
}

static void read_row(struct talk *t, const json_t *row)
{
	const char *type = json_text(row, "type");
	const json_t *payload = json_at(row, "payload");

	if (streq(type, "response_item"))
		read_item(t, payload, json_time(row, "timestamp"));
	else if (streq(type, "event_msg"))
		read_event(t, payload, json_time(row, "timestamp"));
	else if (streq(type, "turn_context"))
		LINE_SET(t->facts.model, json_text(payload, "model"));
}

static void read_name(void *facts, const json_t *row)
{
	struct talk_facts *f = facts;

	if (json_says(row, "id", f->id))
		LINE_SET(f->name, json_text(row, "thread_name"));
}

/* Its name ends in "ID.jsonl". */
static bool choose_rollout(struct talk *t, const char *path)
{
	size_t len = strlen(path), ending = ID_LEN + strlen(".jsonl");
	AUTO(freep) char *id = len > ending ? xstrndup(path + len - ending, ID_LEN) : NULL;

	return id && strstr(path, "/rollout-") && talk_choose_file(t, id, path);
}

struct search {
	struct pairing pairing;
	const char *home, *index;
	struct strv held;
	bool writes; /* the process itself, and no daemon, has a conversation's lock */
};

/* To resume a conversation writes nothing in its rollout, but takes its lock. */
static bool is_in_use(const struct search *s, const struct talk *t)
{
	AUTO(freep) char *lock = xasprintf("%s/thread-writer-locks/%s.lock", s->home, t->facts.id);

	return reading_is_recent(s->pairing.reading, t->path) || access(lock, F_OK) == 0;
}

static void offer(void *search, const char *path)
{
	struct search *s = search;
	AUTO(talk_free) struct talk t = { 0 };

	if (!choose_rollout(&t, path) || !pairing_admits(&s->pairing, t.facts.id) ||
	    !is_in_use(s, &t))
		return;
	AUTO(json_unref) json_t *first = jsonl_first(path);
	if (json_at(first, "payload.source.subagent"))
		return;
	talk_follow(&t, read_row);
	jsonl_follow(&(struct jsonl){ 0 }, s->index, read_name, &t.facts);
	pairing_offer(&s->pairing, &t, json_text(first, "payload.cwd"));
}

static void note_held(void *search, const char *link)
{
	struct search *s = search;
	char path[PATH_MAX] = "";

	if (readlink(link, path, sizeof path - 1) <= 0)
		return;
	if (strstr(path, "/rollout-"))
		strv_add(&s->held, path);
	s->writes |= strstr(path, "/thread-writer-locks/") &&
	             strlen(basename(path)) == ID_LEN + strlen(".lock");
}

/* Without the daemon, it is among those that the process holds open, and until it has
 * opened one it has none. */
static void pair(struct reading *r, const char *home, const char *index)
{
	AUTO(freep) char *descriptors = xasprintf("/proc/%d/fd", r->who.inner.pid);
	struct search s = { .home = home, .index = index };

	if (!pairing_open(&s.pairing, r))
		return;
	reading_list(descriptors, "*", note_held, &s);
	if (s.held.count == 1 && choose_rollout(&r->talk, s.held.items[0]))
		r->basis = "its process holds the file open";
	for (size_t i = 0; s.held.count > 1 && i < s.held.count; i++)
		offer(&s, s.held.items[i]);
	if (!s.held.count && !s.writes)
		reading_list(home, "sessions/*/*/*/rollout-*.jsonl", offer, &s);
	pairing_close(&s.pairing);
	strv_free(&s.held);
}

static void read_files(struct reading *r)
{
	AUTO(freep) char *home = reading_folder(r, "CODEX_HOME", ".codex");
	AUTO(freep) char *index = xasprintf("%s/session_index.jsonl", home);
	struct talk *t = &r->talk;

	if (!t->path && strlen(r->who.call.conversation) == ID_LEN) {
		AUTO(freep)
		char *named =
		        xasprintf("sessions/*/*/*/rollout-*-%s.jsonl", r->who.call.conversation);

		reading_take_named(r, home, named, choose_rollout);
	}
	if (t->path)
		talk_follow(t, read_row);
	pair(r, home, index);
	if (!t->path)
		return;
	reading_watch(r, t->path);
	reading_watch(r, index);
	talk_follow(t, read_row);
	jsonl_follow(&t->side_position, index, read_name, &t->facts);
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
	},
	.read = read_files,
	.box = find_box,
	.paired = true,
};
