/* Any bytes as each agent's transcript. Read in pieces, they must give what they give whole.
 *
 * Chance would seldom make a row that a rule knows, so a byte from 0x80 to 0x8f at the start
 * of a line stands for the head of one. */
#include <sqlite3.h>
#include <stdio.h>
#include <sys/mman.h>
#include <unistd.h>

#include "padi/sensors/agents/reader.h"
#include "proto/lib/fd.h"
#include "proto/screen/row.h"

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size);

#define AT "\"timestamp\":\"2026-01-02T03:04:05.678Z\","
static const char *const HEADS[16] = {
	"{" AT "\"type\":\"user\",\"message\":{\"content\":",
	"{" AT "\"type\":\"assistant\",\"message\":{\"stop_reason\":\"end_turn\",\"content\":",
	"{" AT "\"type\":\"assistant\",\"message\":{\"content\":[{\"type\":\"tool_use\",\"input\":",
	"{\"type\":\"custom-title\",\"customTitle\":",
	"{" AT "\"type\":\"event_msg\",\"payload\":{\"type\":\"task_started\",\"x\":",
	"{" AT
	"\"type\":\"event_msg\",\"payload\":{\"type\":\"task_complete\",\"last_agent_message\":",
	"{" AT "\"type\":\"response_item\",\"payload\":{\"type\":\"function_call\",\"arguments\":",
	"{" AT "\"type\":\"response_item\",\"payload\":{\"role\":\"user\",\"content\":",
	"{" AT "\"type\":\"user\",\"content\":",
	"{" AT "\"type\":\"gemini\",\"content\":",
	"{" AT "\"type\":\"gemini\",\"toolCalls\":[{\"args\":",
	"{\"type\":\"user\",\"content\":\"x\",\"timestamp\":",
	"{\"role\":\"assistant\",\"type\":\"text\",\"time\":{\"completed\":2},\"text\":",
	"{\"role\":\"user\",\"type\":\"text\",\"text\":",
	"{\"type\":\"tool\",\"state\":{\"status\":\"running\",\"input\":",
	"{\"type\":\"gemini\",\"model\":",
};

static void check(bool holds)
{
	if (!holds)
		abort();
}

/* Closes whatever the head opened. */
static void add_row(const char *head, struct bytes rest, struct buf *out)
{
	buf_puts(out, head);
	buf_add(out, rest.ptr, rest.len);
	for (size_t i = strlen(head), closed = 0; i-- > 0;) {
		closed += head[i] == '}';
		if (head[i] == '{' && closed)
			closed--;
		else if (head[i] == '{' || head[i] == '[')
			buf_byte(out, head[i] == '{' ? '}' : ']');
	}
}

static void expand(struct bytes in, struct buf *out)
{
	while (in.len) {
		const uint8_t *end = memchr(in.ptr, '\n', in.len);
		struct bytes line = { in.ptr, end ? (size_t)(end - in.ptr) : in.len };
		bool headed = *in.ptr >> 4 == 8;

		add_row(headed ? HEADS[*in.ptr & 15] : "", bytes_skip(line, headed), out);
		buf_byte(out, '\n');
		in = bytes_skip(in, line.len + (end != NULL));
	}
}

static struct transcript_facts finish(struct agent_files *af)
{
	struct transcript_facts f = af->transcript.facts;

	check(row_text_valid(bytes_of(f.model)) && row_text_valid(bytes_of(f.name)) &&
	      row_text_valid(bytes_of(f.request)));
	check(f.tasks_done <= f.tasks && f.tokens >= 0 && (f.in_turn || !f.in_tool));
	transcript_free(&af->transcript);
	agent_process_free(&af->proc);
	free(af->searched);
	return f;
}

static void begin(const struct definition *a, struct agent_files *af)
{
	*af = (struct agent_files){ .inotify_fd = -1,
		                    .proc = { .cli.definition = a, .directory = xstrdup("/") } };
	strv_add(&af->proc.env, "HOME=/dev/null");
	transcript_select(&af->transcript, "id");
}

static struct transcript_facts read_file(const struct definition *a, struct bytes text,
                                         size_t piece)
{
	AUTO(closep) int fd = memfd_create("transcript", MFD_CLOEXEC);
	struct agent_files af;

	begin(a, &af);
	af.transcript.path = xasprintf("/proc/self/fd/%d", fd);
	for (size_t len; text.len; text = bytes_skip(text, len)) {
		len = MIN(piece, text.len);
		check(fd_write_all(fd, (struct bytes){ text.ptr, len }) == 0);
		reader_read_files(&af);
	}
	return finish(&af);
}

/* Each row is a message, and its one part. */
static void read_database(struct bytes text)
{
	char path[] = "/tmp/kolu-fuzz-XXXXXX";
	AUTO(closep) int fd = mkstemp(path);
	sqlite3_stmt *insert;
	struct agent_files af;
	sqlite3 *db = NULL;

	check(fd >= 0 && sqlite3_open(path, &db) == SQLITE_OK);
	sqlite3_exec(
	        db,
	        "PRAGMA journal_mode = OFF; PRAGMA synchronous = OFF; BEGIN;"
	        "CREATE VIEW session AS SELECT 'id' id, '' title;"
	        "CREATE TABLE message (id INTEGER PRIMARY KEY, session_id, time_created, data);"
	        "CREATE VIEW part AS SELECT id, CAST(id AS TEXT) message_id, data FROM message",
	        NULL, NULL, NULL);
	sqlite3_prepare_v2(db, "INSERT INTO message VALUES (NULL, 'id', 1, ?)", -1, &insert, NULL);
	for (const uint8_t *end; (end = memchr(text.ptr, '\n', text.len));) {
		sqlite3_bind_text(insert, 1, (const char *)text.ptr, (int)(end - text.ptr), NULL);
		check(sqlite3_step(insert) == SQLITE_DONE);
		sqlite3_reset(insert);
		text = bytes_skip(text, (size_t)(end - text.ptr) + 1);
	}
	sqlite3_finalize(insert);
	sqlite3_exec(db, "COMMIT", NULL, NULL, NULL);
	sqlite3_close(db);
	begin(definitions_find("opencode"), &af);
	env_set(&af.proc.env, "OPENCODE_DB", path);
	reader_read_files(&af);
	unlink(path);
	finish(&af);
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
	AUTO(buf_free) struct buf text = { 0 };

	if (!size)
		return 0;
	expand((struct bytes){ data + 1, size - 1 }, &text);
	if (data[0] % 16 == 15) {
		read_database(buf_bytes(&text));
		return 0;
	}
	const struct definition *a = definitions_get()->items[data[0] % definitions_get()->count];

	if (a->reader == READER_OPENCODE)
		return 0;
	struct transcript_facts whole = read_file(a, buf_bytes(&text), text.len);
	struct transcript_facts pieces = read_file(a, buf_bytes(&text), text.len / 3 + 1);
	check(whole.in_turn == pieces.in_turn && whole.prompt_at == pieces.prompt_at &&
	      streq(whole.request, pieces.request) && streq(whole.model, pieces.model));
	return 0;
}
