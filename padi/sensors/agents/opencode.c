/* OpenCode announces nothing. All its instances share one database, which has the course of each
 * turn; only the screen shows that a tool is waiting for permission. */
#include "padi/base/text.h"
#include "padi/sensors/agents/foreign_db.h"
#include "padi/sensors/agents/pairing.h"

enum { READ_TRIES = 4, CONTROL_ROWS = 4 };

static void finalize(sqlite3_stmt **query)
{
	sqlite3_finalize(*query);
}

/* NULL, which yields no rows, if the schema is another. */
static sqlite3_stmt *ask(sqlite3 *db, const char *sql, const char *parameter)
{
	sqlite3_stmt *query = NULL;

	if (sqlite3_prepare_v2(db, sql, -1, &query, NULL) == SQLITE_OK)
		sqlite3_bind_text(query, 1, parameter, -1, SQLITE_TRANSIENT);
	return query;
}

static bool next(sqlite3_stmt *query)
{
	return query && sqlite3_step(query) == SQLITE_ROW;
}

static const char *text_of(sqlite3_stmt *query, int column)
{
	const char *text = (const char *)sqlite3_column_text(query, column);

	return text ? text : "";
}

/* 0 if the row has no column of that name. */
static int64_t number_named(sqlite3_stmt *query, const char *name)
{
	for (int i = 0; i < sqlite3_column_count(query); i++)
		if (streq(sqlite3_column_name(query, i), name))
			return sqlite3_column_int64(query, i);
	return 0;
}

/* Returns whether the user turned one of its tools down, which ends the turn. */
static bool read_parts(sqlite3 *db, const char *message, struct buf *words, json_t **running)
{
	AUTO(finalize)
	sqlite3_stmt *parts = ask(
	        db, "SELECT data FROM part WHERE message_id = ?1 ORDER BY id LIMIT 256", message);
	bool refused = false;

	while (next(parts)) {
		AUTO(json_unref) json_t *part = jsonl_parse(bytes_of(text_of(parts, 0)));
		const char *error = json_text(part, "state.error");

		if (json_says(part, "type", "text") && !json_is_true(json_at(part, "synthetic")))
			buf_printf(words, "%s%s", words->len ? "\n" : "", json_text(part, "text"));
		if (!*running && json_says(part, "state.status", "running"))
			*running = json_incref(part);
		refused |= starts_with(error, "The user dismissed") ||
		           (starts_with(error, "The user rejected") && !strstr(error, "feedback"));
	}
	return refused;
}

static void read_message(sqlite3 *db, const char *id, const json_t *message, struct transcript *t)
{
	AUTO(buf_free) struct buf words = { 0 };
	AUTO(json_unref) json_t *tool = NULL;
	bool refused = read_parts(db, id, &words, &tool);
	int64_t at = json_count(message, "time.created"),
	        end = json_count(message, "time.completed");
	int64_t tokens = json_count(message, "tokens.input") +
	                 json_count(message, "tokens.cache.read") +
	                 json_count(message, "tokens.cache.write");

	if (json_says(message, "role", "user")) {
		transcript_prompt(t, at, buf_str(&words));
		return;
	}
	LINE_SET(t->facts.model, json_text(message, "modelID"));
	t->facts.tokens = tokens ? tokens : t->facts.tokens;
	transcript_result(t, at);
	transcript_say(t, at, buf_str(&words));
	if (!json_says(message, "error.name", "MessageAbortedError"))
		transcript_say(t, at, json_text(message, "error.data.message"));
	if (tool && !end)
		transcript_call(t, MAX(at, json_count(tool, "state.time.start")),
		                json_text(tool, "tool"), json_at(tool, "state.input"));
	if (end && (refused || json_at(message, "error") ||
	            !word_in(json_text(message, "finish"), "tool-calls unknown")))
		transcript_end(t, end);
}

/* The latest messages, and the latest prompt however long ago it was. They are in the order in
 * which they were written, which their times do not give once the date has been set back. */
static const char MESSAGES[] =
        "WITH written AS (SELECT rowid AS n FROM message WHERE session_id = ?1)"
        " SELECT id, data FROM message WHERE rowid IN ("
        "  SELECT * FROM (SELECT n FROM written ORDER BY n DESC LIMIT 8)"
        "  UNION SELECT * FROM (SELECT rowid FROM message WHERE rowid IN written"
        "   AND instr(data, '\"role\":\"user\"') ORDER BY rowid DESC LIMIT 1)"
        ") ORDER BY rowid";

/* Rows change in place, so it is read afresh. False if it cannot be. */
static bool read_session(sqlite3 *db, const char *id, struct transcript *t)
{
	AUTO(finalize)
	sqlite3_stmt *session =
	        ask(db, "SELECT title, directory, * FROM session WHERE id = ?1", id);
	AUTO(finalize) sqlite3_stmt *messages = ask(db, MESSAGES, id);
	AUTO(finalize)
	sqlite3_stmt *tasks = ask(db,
	                          "SELECT count(*), total(status = 'completed') FROM todo"
	                          " WHERE session_id = ?1 AND status <> 'cancelled'",
	                          id);

	if (!messages || !next(session) || !transcript_choose(t, id))
		return false;
	if (!starts_with(text_of(session, 0), "New session - "))
		LINE_SET(t->facts.name, text_of(session, 0));
	text_set(&t->directory, text_of(session, 1));
	t->opened_at = number_named(session, "time_created");
	while (next(messages)) {
		AUTO(json_unref) json_t *message = jsonl_parse(bytes_of(text_of(messages, 1)));

		if (message)
			read_message(db, text_of(messages, 0), message, t);
	}
	if (next(tasks)) {
		t->facts.tasks = sqlite3_column_int64(tasks, 0);
		t->facts.tasks_done = sqlite3_column_int64(tasks, 1);
	}
	return true;
}

/* A session may be in another worktree of the project, as after /move. */
static const char SESSIONS[] =
        "SELECT id, time_updated, title, * FROM session WHERE parent_id IS NULL"
        " ORDER BY directory = ?1 DESC, time_updated DESC LIMIT 400";

/* False if the database changed under it. */
static bool pair(const struct foreign_db *source, struct reading *r)
{
	sqlite3 *db = foreign_db_connection(source);
	struct pairing p;

	if (!pairing_open(&p, r))
		return true;
	AUTO(finalize)
	sqlite3_stmt *sessions = ask(db, SESSIONS, r->directory ? r->directory : r->who.directory);
	while (next(sessions)) {
		AUTO(transcript_free) struct transcript t = { 0 };
		const char *id = text_of(sessions, 0), *name = text_of(sessions, 2);
		bool is_likely =
		        p.in_doubt ? sqlite3_column_int64(sessions, 1) >= r->who.started_at ||
		                             excerpt_is_in_title(name, r->clues.title)
		                   : switching_admits(&p.switching,
		                                      number_named(sessions, "time_created"), name);

		if (is_likely && pairing_admits(&p, id) && read_session(db, id, &t))
			pairing_offer(&p, &t, t.directory);
	}
	/* Its home screen. A new session has no row until its first prompt. */
	if (streq(r->clues.title, "OpenCode") &&
	    excerpt_is_shown(&p.screen, "Ask anything", EXCERPT_TELLING_BYTES))
		switching_offer_new(&p.switching, r->clues.switched.acted_at);
	if (!foreign_db_is_consistent(source)) {
		pairing_cancel(&p);
		return false;
	}
	pairing_close(&p);
	return true;
}

/* To another conversation, or to none. A title that a shell or a tool has set says nothing. */
static bool has_turned_away(const struct transcript_facts *f, const struct clues *c)
{
	return c->was_titled && *f->name && !f->in_turn &&
	       !excerpt_is_in_title(f->name, c->title) &&
	       (streq(c->title, "OpenCode") || starts_with(c->title, "OC |"));
}

/* False if the database changed under it. */
static bool read_database(const char *path, struct reading *r)
{
	AUTO(foreign_db_closep) struct foreign_db *source = foreign_db_open(path);
	struct transcript_facts *f = &r->talk.facts;
	AUTO(transcript_free) struct transcript fresh = { 0 };

	if (!source)
		return true;
	sqlite3 *db = foreign_db_connection(source);
	sqlite3_limit(db, SQLITE_LIMIT_LENGTH, JSONL_WINDOW);
	bool found = read_session(db, *f->id ? f->id : r->who.call.conversation, &fresh);
	if (!foreign_db_is_consistent(source))
		return false;
	if (found) {
		if (!*f->id)
			r->basis = reading_named_basis(r);
		transcript_free(&r->talk);
		r->talk = fresh;
		fresh = (struct transcript){ 0 };
		*r->who.call.conversation = 0;
	}
	if (has_turned_away(f, &r->clues))
		pairing_leave(r);
	bool is_consistent = pair(source, r);
	/* A turn that an earlier process left open is over. */
	if (f->changed_at < r->who.started_at)
		transcript_end(&r->talk, f->changed_at);
	if (*f->id)
		f->sign.state = f->in_turn ? AGENT_THINKING : AGENT_WAITING;
	return is_consistent;
}

static void read_files(struct reading *r)
{
	AUTO(freep) char *data = reading_folder(r, "XDG_DATA_HOME", ".local/share");
	const char *named = env_get(&r->who.env, "OPENCODE_DB");
	AUTO(freep)
	char *path = named && *named == '/' ? xstrdup(named)
	                                    : xasprintf("%s/opencode/%s", data,
	                                                named && *named ? named : "opencode.db");
	AUTO(freep) char *log = xasprintf("%s-wal", path);

	reading_watch(r, log);
	for (int tries = 0; tries < READ_TRIES; tries++)
		if (read_database(path, r))
			return;
	r->watches.incomplete = true; /* so it is read again in a second */
}

/* The rows beside the lowest bar, which is the box's if a foot ends it. */
struct panel {
	int x, top, bottom;
	bool is_box;
};

static bool find_panel(const struct view *v, struct panel *out)
{
	for (int y = v->rows - 1; y >= 0; y--) {
		int x = view_skip(v, y, 0);
		uint32_t code = view_code(v, y, x);

		if (code != U'┃' && code != U'╹')
			continue;
		*out = (struct panel){ x, y, y, code == U'╹' };
		while (view_code(v, out->top - 1, x) == U'┃')
			out->top--;
		return true;
	}
	return false;
}

static enum agent_box find_box(const struct view *v)
{
	struct panel p;

	/* Under a menu, the cursor is in the menu. */
	if (!find_panel(v, &p) || !p.is_box || v->cursor_y < p.top || v->cursor_y > p.bottom)
		return AGENT_BOX_UNKNOWN;
	int start = p.x + 3, end = p.x + 1;
	while (view_code(v, p.bottom, end) == U'▀')
		end++;
	if (v->cursor_x > start || v->cursor_y > p.top + 1 ||
	    view_has_at(v, p.bottom - 1, start, "Shell"))
		return AGENT_BOX_DRAFT;
	return view_is_written(v, v->cursor_y, start, end) &&
	                       !view_has_at(v, v->cursor_y, start, "Ask anything")
	               ? AGENT_BOX_DRAFT
	               : AGENT_BOX_EMPTY;
}

/* A dialog stands in the box's place, and ends in its keys. */
static void read_controls(const struct view *v, struct sign *out)
{
	static const char *const KEYS[] = { "Allow once", "⇆ select", "↑↓ select", "enter confirm",
		                            "esc dismiss" };
	AUTO(buf_free) struct buf heading = { 0 };
	struct panel p;

	if (!find_panel(v, &p))
		return;
	if (p.is_box) {
		out->of_a_turn = view_row_has(v, p.bottom + 1, "esc interrupt") ||
		                 view_row_has(v, p.bottom + 1, "esc again to");
		out->state = out->of_a_turn ? AGENT_THINKING : AGENT_WAITING;
		return;
	}
	for (int y = MAX(p.top, p.bottom - CONTROL_ROWS); y <= p.bottom; y++)
		for (size_t i = 0; i < COUNT(KEYS); i++)
			if (view_row_has(v, y, KEYS[i]))
				*out = (struct sign){ .state = AGENT_AWAITING_USER,
					              .of_a_turn = true };
	for (int y = p.top; out->of_a_turn && y < p.bottom && !heading.len; y++)
		view_words(v, y, p.x + 1, v->cols, &heading);
	LINE_SET(out->question, buf_str(&heading));
}

const struct adapter adapter_opencode = {
	.kind = "opencode",
	.program = "opencode",
	.package = "opencode-ai",
	.settings = "XDG_DATA_HOME XDG_CONFIG_HOME OPENCODE_CONFIG OPENCODE_CONFIG_DIR OPENCODE_DB",
	.syntax = {
		.switches = "--auto -c --continue --fork --mdns --mini --no-replay --print-logs --pure",
		.valued = "--agent --hostname --log-level --mdns-domain -m --model --port --prompt "
		          "--replay-limit -s --session",
		.listed = "--cors",
		.dropped = "-c --continue --fork --prompt -s --session",
		.naming = "-s --session",
		.one_shots = "run",
		.chores = "acp agent attach auth completion db debug export github import mcp models "
		          "plug plugin pr providers serve session stats uninstall upgrade web",
		.resume = "--session",
	},
	.read = read_files,
	.box = find_box,
	.paired = true,
	.read_controls = read_controls,
	.unannounced = true,
};
