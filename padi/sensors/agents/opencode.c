/* What opencode.ini cannot say: the SQLite database that all instances of OpenCode share, and that
 * records each turn. */
#include "padi/base/text.h"
#include "padi/sensors/agents/foreign_db.h"
#include "padi/sensors/agents/reader.h"
#include "padi/sensors/agents/transcript_pairing.h"

enum { READ_TRIES = 4, RECENT_MESSAGES = 8 };

/* Under another version's schema these cannot be prepared, and yield no rows. */
static const char SESSION[] = "SELECT title, directory, * FROM session WHERE id = ?1";
static const char PARTS[] = "SELECT data FROM part WHERE message_id = ?1 ORDER BY id LIMIT 256";
/* Tools' results make up most of a conversation, and matter only in its latest messages. */
static const char TEXT_PARTS[] =
        "SELECT data FROM part WHERE message_id = ?1"
        " AND instr(substr(data, 1, 100), '\"type\":\"text\"') ORDER BY id LIMIT 256";
static const char TASKS[] = "SELECT count(*), total(status = 'completed') FROM todo"
                            " WHERE session_id = ?1 AND status <> 'cancelled'";
/* The messages from the eighth latest prompt on. They are ordered by rowid, because their times are
 * out of order once the clock has been set back. */
static const char MESSAGES[] =
        "WITH written AS (SELECT rowid AS n FROM message WHERE session_id = ?1)"
        " SELECT id, data FROM message WHERE rowid IN written AND rowid >= coalesce("
        "  (SELECT rowid FROM message WHERE rowid IN written"
        "   AND instr(data, '\"role\":\"user\"') ORDER BY rowid DESC LIMIT 1 OFFSET 7), 0)"
        " ORDER BY rowid";
/* A session may be in another worktree of the project, as after /move. */
static const char SESSIONS[] =
        "SELECT id, time_updated, title, * FROM session WHERE parent_id IS NULL"
        " ORDER BY directory = ?1 DESC, time_updated DESC LIMIT 400";

static const char *text_of(sqlite3_stmt *row, int column)
{
	return sql_text(row, column) ? sql_text(row, column) : "";
}

/* 0 if the row has no column of that name. */
static int64_t number_named(sqlite3_stmt *row, const char *name)
{
	for (int i = 0; i < sqlite3_column_count(row); i++)
		if (streq(sqlite3_column_name(row, i), name))
			return sqlite3_column_int64(row, i);
	return 0;
}

/* Zero-initialised is empty. */
struct message_parts {
	struct buf words;
	json_t *running; /* the first tool call that is under way */
	int64_t first_tool_at;
	bool is_refused; /* the user has refused a tool call, which ends the turn */
};

static void message_parts_free(struct message_parts *parts)
{
	buf_free(&parts->words);
	json_decref(parts->running);
}

static void read_parts(const struct sql *db, const char *query, const char *message,
                       struct message_parts *out)
{
	AUTO(sql_finalizep) sqlite3_stmt *parts = sql_prepare(db, query, WORDS(message));

	while (sql_next(parts)) {
		AUTO(json_decrefp) json_t *part = jsonl_parse(bytes_of(text_of(parts, 0)));
		const char *error = json_get_text(part, "state.error");

		if (json_get_is(part, "type", "text") && !json_is_true(json_get(part, "synthetic")))
			buf_printf(&out->words, "%s%s", out->words.len ? "\n" : "",
			           json_get_text(part, "text"));
		if (!out->running && json_get_is(part, "state.status", "running"))
			out->running = json_incref(part);
		if (!out->first_tool_at)
			out->first_tool_at = json_get_count(part, "state.time.start");
		out->is_refused |=
		        starts_with(error, "The user dismissed") ||
		        (starts_with(error, "The user rejected") && !strstr(error, "feedback"));
	}
}

static void read_end(const json_t *message, bool is_refused, int64_t at, struct transcript *t)
{
	if (is_refused || json_get_is(message, "error.name", "MessageAbortedError"))
		transcript_end(t, at, OUTCOME_INTERRUPTED);
	else if (json_get(message, "error"))
		transcript_fail(t, at, json_get_text(message, "error.data.message"),
		                json_get_count(message, "error.data.statusCode"));
	else if (!word_in(json_get_text(message, "finish"), "tool-calls unknown"))
		transcript_end(t, at, OUTCOME_DONE);
}

static void read_message(const struct sql *db, const char *id, const json_t *message,
                         bool needs_tools, struct transcript *t)
{
	AUTO(message_parts_free) struct message_parts parts = { 0 };
	struct transcript_turn *turn = &t->turns.at[0];
	int64_t at = json_get_count(message, "time.created"),
	        end = json_get_count(message, "time.completed");
	int64_t tokens = json_get_count(message, "tokens.input") +
	                 json_get_count(message, "tokens.cache.read") +
	                 json_get_count(message, "tokens.cache.write");

	read_parts(db, needs_tools || !turn->first_tool_at ? PARTS : TEXT_PARTS, id, &parts);
	if (json_get_is(message, "role", "user")) {
		/* OpenCode adds a blank after a long paste. */
		parts.words.len -= parts.words.len && parts.words.ptr[parts.words.len - 1] == ' ';
		transcript_prompt(t, at, parts.words.len ? buf_str(&parts.words) : NULL);
		return;
	}
	TEXT_SET_LINE(t->facts.model, json_get_text(message, "modelID"));
	t->facts.tokens = tokens ? tokens : t->facts.tokens;
	transcript_usage(t, "",
	                 tokens + json_get_count(message, "tokens.output") +
	                         json_get_count(message, "tokens.reasoning"));
	transcript_tool_result(t, at);
	transcript_reply(t, at, buf_str(&parts.words));
	t->facts.tool_calls += end != 0; /* a step stands for its calls, which may not be read */
	if (!turn->first_tool_at)
		turn->first_tool_at = parts.first_tool_at;
	if (parts.running && !end)
		transcript_tool_call(t, MAX(at, json_get_count(parts.running, "state.time.start")),
		                     json_get_text(parts.running, "tool"),
		                     json_get(parts.running, "state.input"));
	if (end)
		read_end(message, parts.is_refused, end, t);
}

/* A prompt that is typed during a turn is written at once, but begins no turn while the step before
 * it is under way. A step that an earlier process left open is not. */
static void read_messages(const struct sql *db, sqlite3_stmt *rows, int64_t started_at,
                          struct transcript *t)
{
	AUTO(json_decrefp) json_t *messages = json_array();
	AUTO(strv_free) struct strv ids = { 0 };
	size_t begun = SIZE_MAX;

	while (sql_next(rows)) {
		json_t *message = jsonl_parse(bytes_of(text_of(rows, 1)));

		if (json_array_append_new(messages, message) < 0)
			continue;
		strv_add(&ids, text_of(rows, 0));
		if (!json_get_is(message, "role", "user"))
			begun = json_get(message, "time.completed") ||
			                        json_get_count(message, "time.created") < started_at
			                ? SIZE_MAX
			                : ids.count;
	}
	for (size_t i = 0; i < MIN(ids.count, begun); i++)
		read_message(db, ids.items[i], json_array_get(messages, i),
		             i + RECENT_MESSAGES >= ids.count ||
		                     json_get_is(json_array_get(messages, i + 1), "role", "user"),
		             t);
}

/* Rows change in place, so the session is read from scratch. Returns false if it cannot be read. */
static bool read_session(const struct sql *db, const char *id, int64_t started_at,
                         struct transcript *t)
{
	AUTO(sql_finalizep) sqlite3_stmt *session = sql_prepare(db, SESSION, WORDS(id));
	AUTO(sql_finalizep) sqlite3_stmt *messages = sql_prepare(db, MESSAGES, WORDS(id));
	AUTO(sql_finalizep) sqlite3_stmt *tasks = sql_prepare(db, TASKS, WORDS(id));

	if (!messages || !sql_next(session) || !transcript_select(t, id))
		return false;
	if (!starts_with(text_of(session, 0), "New session - "))
		TEXT_SET_LINE(t->facts.name, text_of(session, 0));
	text_set(&t->directory, text_of(session, 1));
	t->opened_at = number_named(session, "time_created");
	read_messages(db, messages, started_at, t);
	if (sql_next(tasks)) {
		t->facts.tasks = sqlite3_column_int64(tasks, 0);
		t->facts.tasks_done = sqlite3_column_int64(tasks, 1);
	}
	return true;
}

/* Returns false if OpenCode changed the database during the read. */
static bool pair(const struct foreign_db *source, struct agent_files *af)
{
	const struct sql *db = foreign_db_connection(source);
	const char *here = af->directory ? af->directory : af->proc.directory;
	AUTO(transcript_pairing_free) struct transcript_pairing p = { 0 };

	if (!transcript_pairing_start(&p, af))
		return true;
	AUTO(sql_finalizep) sqlite3_stmt *sessions = sql_prepare(db, SESSIONS, WORDS(here));
	/* The latest may be the one that it was told to continue, and may have no name yet. */
	for (bool is_latest = true; sql_next(sessions); is_latest = false) {
		AUTO(transcript_free) struct transcript t = { 0 };
		const char *id = text_of(sessions, 0), *name = text_of(sessions, 2);
		bool is_likely =
		        p.is_unmatched ? sqlite3_column_int64(sessions, 1) >= af->proc.started_at ||
		                                 text_match_title(name, af->input.title) ||
		                                 (is_latest && af->proc.cli.resumes)
		                       : transcript_pairing_may_switch_to(
		                                 &p, number_named(sessions, "time_created"), name);

		if (is_likely && transcript_pairing_wants(&p, id) &&
		    read_session(db, id, af->proc.started_at, &t))
			transcript_pairing_offer(&p, &t);
	}
	if (!foreign_db_is_consistent(source))
		return false;
	transcript_pairing_decide(&p);
	return true;
}

/* Whether the title shows that OpenCode has left the conversation. A title that a shell or a tool
 * has set does not count. */
static bool has_left(const struct transcript_facts *f, const struct pairing_input *in)
{
	return in->was_titled && *f->name && !f->in_turn && !text_match_title(f->name, in->title) &&
	       (in->shows_new || streq(in->title, "OpenCode") || starts_with(in->title, "OC |"));
}

/* Returns false if OpenCode changed the database during the read. */
static bool read_database(const char *path, struct agent_files *af)
{
	AUTO(foreign_db_closep) struct foreign_db *source = foreign_db_open(path);
	struct transcript_facts *f = &af->transcript.facts;
	AUTO(transcript_free) struct transcript fresh = { 0 };

	if (!source)
		return true;
	const struct sql *db = foreign_db_connection(source);
	sqlite3_limit(db->handle, SQLITE_LIMIT_LENGTH, JSONL_WINDOW);
	bool found = read_session(db, *f->id ? f->id : af->proc.cli.conversation,
	                          af->proc.started_at, &fresh);
	if (!foreign_db_is_consistent(source))
		return false;
	if (found) {
		if (!*f->id)
			af->reason = agent_files_named_reason(af);
		transcript_move(&af->transcript, &fresh);
		*af->proc.cli.conversation = 0;
	}
	if (has_left(f, &af->input))
		transcript_pairing_leave(af);
	bool is_consistent = pair(source, af);
	/* A turn that an earlier process left open is over. */
	if (f->changed_at < af->proc.started_at)
		transcript_end(&af->transcript, f->changed_at, OUTCOME_INTERRUPTED);
	if (*f->id) {
		f->report.state = f->in_turn ? AGENT_THINKING : AGENT_WAITING;
		text_set(&af->transcript.path, path);
	}
	return is_consistent;
}

static void read_files(struct agent_files *af)
{
	AUTO(agent_path_free)
	struct agent_path database = agent_files_path(af, af->proc.cli.definition->transcript.path);

	if (!database.folder)
		return;
	AUTO(freep) char *path = agent_path_fill(&database, (struct agent_path_values){ 0 });
	AUTO(freep) char *log = xasprintf("%s-wal", path);

	agent_files_watch(af, log);
	for (int tries = 0; tries < READ_TRIES; tries++)
		if (read_database(path, af))
			return;
	af->watches.incomplete = true; /* so that it is read again in a second */
}

static void read_conversation(struct transcript *t, int64_t started_at)
{
	for (int tries = 0; tries < READ_TRIES; tries++) {
		AUTO(foreign_db_closep) struct foreign_db *source = foreign_db_open(t->path);
		AUTO(transcript_free) struct transcript fresh = { 0 };

		if (source &&
		    read_session(foreign_db_connection(source), t->facts.id, started_at, &fresh) &&
		    foreign_db_is_consistent(source)) {
			transcript_move(t, &fresh);
			return;
		}
	}
}

const struct reader reader_opencode = { .read_files = read_files,
	                                .read_conversation = read_conversation };
