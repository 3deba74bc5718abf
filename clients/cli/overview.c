#include "clients/cli/overview.h"

#include <inttypes.h>

#include "clients/cli/summary.h"
#include "proto/lib/utf8.h"
#include "proto/verbs/agent_phase.h"

enum { TEXT_MAX = 1000, INTENT_AS_LABEL = 32, PORTS_SHOWN = 3 };

const char *shown_state_name(enum shown_state state)
{
	return (const char *[]){ "needs you", "crashed",  "failed", "limited", "cut off",
		                 "finished",  "working",  "idle",   "unknown", "running",
		                 "shell",     "sleeping", "parked", "exited" }[state];
}

static char *printable_dup(struct bytes text)
{
	struct buf out = { 0 };

	text.len = utf8_whole_length(text, TEXT_MAX);
	utf8_printable(&out, text);
	return buf_str(&out);
}

static bool is_shell(value *foreground)
{
	for (const char *const *name = WORDS("bash", "zsh", "fish", "sh", "dash", "ksh", "tcsh",
	                                     "nu", "elvish", "xonsh");
	     *name; name++)
		if (value_is(foreground, "name", *name))
			return true;
	return !foreground;
}

static void read_state(value *record, struct overview *o)
{
	static const char *const REASONS[] = { "question", "crashed", "failed",
		                               "limited",  "cut-off", "finished" };
	value *agent = value_get(record, "agent"), *attention = value_get(record, "attention");
	enum phase phase = phase_of_state(value_bytes(agent, "state"));

	o->is_active = value_is(record, "state", "active");
	o->is_parked = value_is(record, "state", "parked");
	o->has_exited = value_is(record, "state", "exited");
	o->has_agent = agent;
	o->is_in_turn = phase & (PHASE_WORKING | PHASE_AWAITING);
	o->since = value_int(record, "lastActivityAt", o->created_at);
	if (!o->is_active) {
		o->state = o->is_parked    ? SHOWN_PARKED
		           : o->has_exited ? SHOWN_EXITED
		                           : SHOWN_SLEEPING;
		o->since = value_int(record, o->is_parked ? "parkedAt" : "sleptAt", o->since);
	} else if (agent) {
		o->state = phase == PHASE_WORKING    ? SHOWN_WORKING
		           : phase == PHASE_WAITING  ? SHOWN_IDLE
		           : phase == PHASE_AWAITING ? SHOWN_QUESTION
		                                     : SHOWN_UNKNOWN;
		o->since = value_int(agent, "since", o->since);
	} else {
		o->state = is_shell(value_get(record, "foreground")) ? SHOWN_SHELL : SHOWN_RUNNING;
	}
	for (enum shown_state state = 0; state < COUNT(REASONS); state++) {
		if (value_is(attention, "reason", REASONS[state])) {
			o->state = state;
			o->since = value_int(attention, "since", o->since);
		}
	}
}

/* Its agent, or the one that a wake would start, or else what runs or ran in it. */
static struct bytes program_of(value *record)
{
	struct bytes kind = value_bytes(value_get(record, "agent"), "kind");

	if (!kind.len && !value_is(record, "state", "active"))
		kind = value_bytes(value_get(record, "restoreTarget"), "agent");
	if (bytes_equal(kind, bytes_of("claude-code")))
		return bytes_of("claude");
	if (!kind.len)
		kind = value_bytes(value_get(record, "foreground"), "name");
	return kind.len ? kind : value_bytes(record, "program");
}

static char *label_of(value *record, const struct overview *o)
{
	struct bytes program = program_of(record), intent = value_bytes(record, "intent");
	const char *folder = basename(o->directory);
	AUTO(buf_free) struct buf text = { 0 };

	if (o->has_name)
		return printable_dup(value_bytes(record, "name"));
	if (intent.len)
		return xstrdup(summary_line(intent, INTENT_AS_LABEL));
	buf_add(&text, program.ptr, program.len);
	buf_printf(&text, "%s in %s", program.len ? "" : "shell", *folder ? folder : "/");
	return printable_dup(buf_bytes(&text));
}

static void add_part(struct buf *out, struct bytes part)
{
	if (part.len && out->len)
		buf_puts(out, " · ");
	buf_add(out, part.ptr, part.len);
}

static void add_count(struct buf *out, const char *before, int64_t count, const char *after)
{
	if (count > 0)
		buf_printf(out, "%s%s%" PRId64 "%s", out->len ? " " : "", before, count, after);
}

static char *doing_of(value *record, const struct overview *o)
{
	struct bytes summary = value_bytes(value_get(record, "agent"), "summary");
	struct bytes intent = o->has_name ? value_bytes(record, "intent") : bytes_of("");
	struct exit_info exit_info = value_exit(record, "exit");
	AUTO(buf_free) struct buf text = { 0 };

	if (o->has_name || value_get(record, "intent"))
		add_part(&text, program_of(record));
	if (o->has_exited && (exit_info.kind == EXIT_BY_CODE || exit_info.kind == EXIT_BY_SIGNAL))
		buf_printf(&text, "%s%s %d", text.len ? " · " : "",
		           exit_info.kind == EXIT_BY_CODE ? "status" : "signal", exit_info.value);
	add_count(&text, text.len ? "· " : "", value_int(record, "queued", 0), " queued");
	if (value_bool(record, "outdated"))
		add_part(&text, bytes_of("outdated"));
	if (*o->detail && o->state != SHOWN_QUESTION)
		add_part(&text, bytes_of(o->detail));
	else if (summary.len || intent.len)
		add_part(&text, bytes_of(summary_line(summary.len ? summary : intent, TEXT_MAX)));
	else if (o->state == SHOWN_RUNNING)
		add_part(&text, value_bytes(value_get(record, "foreground"), "title"));
	return printable_dup(buf_bytes(&text));
}

static char *changes_of(value *git)
{
	struct buf text = { 0 };

	add_count(&text, "±", value_int(git, "dirty", 0), "");
	add_count(&text, "↑", value_int(git, "ahead", 0), "");
	add_count(&text, "↓", value_int(git, "behind", 0), "");
	return buf_str(&text);
}

/* A port may be listed once for each address family. */
static char *ports_of(value *list)
{
	struct buf text = { 0 };
	int64_t last = 0, count = 0;

	for (size_t i = 0; i < value_count(list); i++) {
		int64_t port = value_int(value_at(list, i), "port", 0);

		if (port != last && count++ < PORTS_SHOWN)
			add_count(&text, ":", port, "");
		last = port;
	}
	add_count(&text, "+", count - PORTS_SHOWN, "");
	return buf_str(&text);
}

static void read_dialog(value *dialog, struct overview *o)
{
	value *choices = value_get(dialog, "choices");

	o->dialog_id = printable_dup(value_bytes(dialog, "id"));
	for (size_t i = 0; i < value_count(choices); i++) {
		AUTO(freep) char *label = printable_dup(value_bytes(value_at(choices, i), "label"));

		strv_take(&o->choices,
		          xasprintf("%" PRId64 " %s", value_int(value_at(choices, i), "number", 0),
		                    label));
	}
}

static void read_id(value *record, const char *key, char id[static ID_SIZE])
{
	struct bytes text = value_bytes(record, key);

	if (id_valid(text))
		memcpy(id, text.ptr, text.len);
}

struct overview *overview_new(value *record)
{
	struct overview *o = xcalloc(1, sizeof *o);
	value *git = value_get(record, "git"), *agent = value_get(record, "agent");
	value *dialog = value_get(agent, "dialog");
	struct bytes directory = value_bytes(record, "cwd"),
	             question = value_bytes(dialog, "question");

	read_id(record, "id", o->id);
	read_id(record, "parentId", o->parent_id);
	o->created_at = value_int(record, "createdAt", 0);
	read_state(record, o);
	o->since = MIN(MAX(o->since, 0), INT64_MAX / 4); /* so that an age cannot overflow */
	o->cols = (unsigned)value_int(record, "cols", 0);
	o->rows = (unsigned)value_int(record, "rows", 0);
	o->has_name = value_get(record, "name");
	o->directory = xstrndup((const char *)directory.ptr, directory.len);
	o->detail = printable_dup(
	        question.len ? question : value_bytes(value_get(record, "attention"), "detail"));
	o->label = label_of(record, o);
	o->doing = doing_of(record, o);
	o->repository = printable_dup(value_bytes(git, "repoName"));
	o->repository_path = printable_dup(value_bytes(git, "mainRepoRoot"));
	o->branch = printable_dup(value_bytes(git, "branch"));
	o->changes = changes_of(git);
	o->pull_request = xstrdup(summary_pull_request(record));
	o->ports = ports_of(value_get(value_get(record, "ports"), "list"));
	read_dialog(dialog, o);
	return o;
}

void overview_free(struct overview *o)
{
	char *texts[] = { o->label,  o->doing,     o->detail,         o->directory,
		          o->branch, o->changes,   o->pull_request,   o->repository,
		          o->ports,  o->dialog_id, o->repository_path };

	for (size_t i = 0; i < COUNT(texts); i++)
		free(texts[i]);
	strv_free(&o->choices);
	free(o);
}
