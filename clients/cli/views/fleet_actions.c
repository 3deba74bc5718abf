#include "clients/cli/views/fleet_actions.h"

#include "clients/cli/summary.h"
#include "clients/cli/views/fleet_list.h"
#include "proto/screen/screen.h"

struct fleet_action {
	struct fleet_view *view;
	enum verb_id verb;
	struct place place;
	char *label;
	char *text; /* that the user wrote; may be NULL */
};

static void describe_restore(value *result, struct buf *out, bool *is_failure)
{
	value *restored = value_get(result, "restored");
	size_t woken = 0;

	for (size_t i = 0; i < value_count(restored); i++)
		woken += !value_get(value_at(restored, i), "error");
	buf_printf(out, woken ? "%zu restored" : "nothing restored", woken);
	for (size_t i = 0; i < value_count(restored) && !*is_failure; i++) {
		AUTO(freep) char *why = value_strdup(value_at(restored, i), "error");

		if (why)
			buf_printf(out, "; %s stays as it was: %s",
			           summary_terminal(value_get(value_at(restored, i), "terminal")),
			           why);
		*is_failure = why;
	}
}

/* Returns whether the user should hear of it even in another view. */
static bool describe_result(enum verb_id verb, value *result, struct buf *out)
{
	AUTO(freep) char *choice = value_strdup(result, "choice");
	bool is_failure = false;

	if (verb == VERB_ANSWER)
		buf_printf(out, "answered%s%s", choice ? " " : "", choice ? choice : "");
	else if (verb == VERB_ASK)
		buf_printf(out, "prompt queued%s", summary_obstacle(result));
	else if (verb == VERB_INTERRUPT)
		buf_puts(out,
		         value_bool(result, "interrupted") ? "interrupted" : "was not in a turn");
	else if (verb == VERB_RESTORE)
		describe_restore(result, out, &is_failure);
	else
		buf_puts(out, verb == VERB_KILL     ? "killed"
		              : verb == VERB_SLEEP  ? "sleeps"
		              : verb == VERB_WAKE   ? "is awake"
		              : verb == VERB_RENAME ? "renamed"
		                                    : "created");
	for (const char *const *key = WORDS("warning", "failed", "notice"); *key; key++) {
		AUTO(freep) char *text = value_strdup(result, *key);

		if (text)
			buf_printf(out, "; %s", text);
		is_failure |= text != NULL;
	}
	return is_failure;
}

static void end_create(struct fleet_view *v, const struct fleet_action *a, bool has_failed)
{
	v->is_creating = false;
	if (has_failed)
		return;
	text_field_set(&v->form[FIELD_WORKTREE], "");
	text_field_set(&v->form[FIELD_PROMPT], "");
	text_field_set(&v->form[FIELD_NAME], "");
	if (v->mode != MODE_CREATE)
		return;
	v->mode = MODE_LIST;
	v->wanted = a->place;
	v->has_user_moved = true;
	fleet_list_update(v);
}

static void on_done(void *context, struct message *reply, const struct error *err)
{
	AUTO(freep) struct fleet_action *a = context;
	AUTO(freep) char *label = a->label, *text = a->text;
	AUTO(buf_free) struct buf message = { 0 };
	struct fleet_view *v = a->view;
	bool is_failure = err;

	v->actions--;
	buf_printf(&message, "%s: ", label);
	if (err)
		buf_puts(&message, err->message);
	else
		is_failure = describe_result(a->verb, reply->body, &message);
	if (err && text && !v->draft.text.len) {
		text_field_set(&v->draft, text);
		v->draft_place = a->place;
		buf_printf(&message, ". %c has your text", a->verb == VERB_ASK ? 'p' : 't');
	}
	if (a->verb == VERB_CREATE)
		end_create(v, a, err && !value_get(value_get(reply->error, "landed"), "id"));
	fleet_view_say(v, is_failure, buf_str(&message));
}

static void begin(struct fleet_view *v, enum verb_id verb, const struct place *place,
                  struct pack *args, const char *text)
{
	struct fleet_action *a = xcalloc(1, sizeof *a);
	bool has_terminal = verb != VERB_RESTORE && verb != VERB_CREATE;

	*a = (struct fleet_action){ v, verb, *place,
		                    has_terminal ? fleet_describe(v->fleet, place)
		                                 : xstrdup(place->host->name),
		                    xstrdup(text) };
	AUTO(freep) char *message = xasprintf("%s: …", a->label);

	if (has_terminal)
		pack_str(args, "id", place->id);
	if (verb == VERB_ASK || verb == VERB_ANSWER || verb == VERB_INTERRUPT)
		pack_int(args, "token", id_new_token());
	if (verb == VERB_WAKE || verb == VERB_RESTORE)
		host_pack_caller(place->host, args);
	v->actions++;
	padi_link_call(&place->host->padi, verb, args, on_done, a);
	fleet_view_say(v, false, message);
}

void fleet_act(struct fleet_view *v, enum verb_id verb, const struct place *place)
{
	begin(v, verb, place, &(struct pack){ 0 }, NULL);
}

void fleet_answer(struct fleet_view *v, const struct place *place, const char *dialog,
                  const char *choice, const char *text)
{
	struct pack args = { 0 };

	pack_str(&args, "dialog", dialog);
	pack_str(&args, "choice", choice);
	pack_str(&args, "text", text);
	begin(v, VERB_ANSWER, place, &args, text);
}

void fleet_prompt(struct fleet_view *v, const struct place *place, const char *text)
{
	struct pack args = { 0 };

	pack_str(&args, "text", text);
	pack_bool(&args, "queue", true);
	/* A person who writes a prompt has seen the failure that would hold it back. */
	host_mark_seen(place->host, place->id);
	begin(v, VERB_ASK, place, &args, text);
}

void fleet_rename(struct fleet_view *v, const struct place *place, const char *name)
{
	struct pack args = { 0 };

	pack_str(&args, "name", name);
	begin(v, VERB_RENAME, place, &args, NULL);
}

void fleet_restore(struct fleet_view *v)
{
	fleet_act(v, VERB_RESTORE, &(struct place){ .host = v->host });
}

void fleet_pack_create(const struct place *place, unsigned cols, unsigned rows, struct pack *args)
{
	pack_str(args, "id", place->id);
	pack_map(args, "placement");
	pack_str(args, "kind", "toplevel");
	pack_end(args);
	pack_int(args, "cols", MIN(MAX(cols, SCREEN_COLS_MIN), SCREEN_COLS_MAX));
	pack_int(args, "rows", MIN(rows, SCREEN_ROWS_MAX));
	host_pack_caller(place->host, args);
}

/* A field counts without the spaces round it, and is left out if that leaves nothing. */
static bool pack_field(struct fleet_view *v, enum create_field field, const char *key,
                       struct pack *args)
{
	const char *text = buf_str(&v->form[field].text);
	size_t len = strlen(text += strspn(text, " \n"));

	while (len && strchr(" \n", text[len - 1]))
		len--;
	AUTO(freep) char *trimmed = xstrndup(text, len);

	if (len)
		pack_exact(args, key, trimmed);
	return len;
}

void fleet_create(struct fleet_view *v)
{
	struct place place = { .host = v->form_host };
	struct pack args = { 0 };

	id_new(place.id);
	fleet_pack_create(&place, v->window_cols, v->window_rows, &args);
	bool has_worktree = pack_field(v, FIELD_WORKTREE, "worktree", &args);

	pack_field(v, FIELD_DIRECTORY, has_worktree ? "repo" : "cwd", &args);
	pack_field(v, FIELD_COMMAND, "run", &args);
	pack_field(v, FIELD_PROMPT, "prompt", &args);
	pack_field(v, FIELD_NAME, "name", &args);
	v->is_creating = true;
	begin(v, VERB_CREATE, &place, &args, NULL);
}
