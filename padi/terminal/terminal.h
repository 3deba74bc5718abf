/* terminal.h: every terminal that padi knows, in memory. Work that outlives a callback holds an id
 * and looks the member up again. */
#pragma once
#include "padi/db/hangup_intent.h"
#include "padi/db/record.h"
#include "padi/sensors/observed.h"
#include "proto/lib/loop.h"
#include "proto/verbs/server.h"

/* Where the last screen of a terminal that has ended stands, while kaval's copy matters. */
enum last_screen { LAST_SCREEN_NONE, LAST_SCREEN_UNSAVED, LAST_SCREEN_SAVING, LAST_SCREEN_SAVED };

struct terminal {
	TAILQ_ENTRY(terminal) entry;
	struct record record;
	struct observed observed;
	struct timer pulse; /* the next look (padi/terminal/observe.h) */

	const struct store *store; /* NULL unless kaval has passed it and it is still needed */
	int map_errno;             /* why the one that kaval last passed could not be mapped */
	uint64_t listed_in;        /* the last of kaval's listings that had it */
	bool awaiting_output;      /* a pty_await is pending */
	bool creating;             /* or waking */
	enum hangup hangup;
	bool screen_is_final;    /* it was saved before a hang-up, which makes programs clear it */
	int64_t agent_missed_ms; /* when the saved agent was found gone; else 0 */
	uint64_t resume_offset;  /* a command that ended before this was not the saved agent's */
	struct {
		uint64_t offset;         /* of the output when its last routine save began */
		uint64_t written_offset; /* of the screen that this padi last wrote; else 0 */
		int64_t unsaved_ms;      /* when there was first more; else 0 */
		int64_t failed_ms;       /* when its last save failed; 0 if that worked */
	} history;
	const struct client *claimant; /* the `kolu run` that made or found it, while connected */
	enum last_screen last_screen;
	struct timer release_timer;
	int stray_pidfd; /* watches a live process that kaval does not hold; else -1 */
	struct io_event stray_exit;

	struct brain_signs { /* padi/brain keeps them */
		bool is_watching, is_armed, needs_human;
	} brain;

	/* How far it is from taking scripted input. */
	enum { INPUT_AWAITS_COMMAND, INPUT_AWAITS_PROMPT, INPUT_OPEN } input;
	struct { /* padi/input/startup.c keeps them */
		bool is_probing;
		int64_t probed_ms;
		int64_t reading_ms; /* when a program was last found to wait for input; else 0 */
	} startup;
};

/* In order of id. */
extern TAILQ_HEAD(terminal_list, terminal) terminals;

/* Moves *record. */
struct terminal *terminal_add(struct record *record);
/* From memory only. */
void terminal_remove(struct terminal *t);

struct terminal *terminal_find(const char *id);
struct terminal *terminal_find_name(const char *name);
/* By id, name or unique id prefix, in any letter case. */
struct terminal *terminal_resolve(struct bytes reference, struct error *err);
size_t terminals_count_active(void);

void terminal_claim(struct terminal *t, struct client *client);
void terminals_release_claims(struct client *client);

/* Run the sensors. */
void terminal_observe(struct terminal *t);
/* Add the fields of its Record, as of the last look, to the open map. */
void terminal_describe(const struct terminal *t, struct pack *out);
/* Whether `ls` shows it without --all. */
bool terminal_is_listed(const struct terminal *t);
/* Forget all that was known of its last process, to make room for the next. */
void terminal_renew(struct terminal *t);
void terminal_drop_store(struct terminal *t);
/* Why an active terminal's screen cannot be read. Fills *err, with kind "unreachable". */
void terminal_explain_missing_store(const struct terminal *t, struct error *err);
void terminal_stop_watching_stray(struct terminal *t);

/* Told when a terminal's Record may have changed, when it has output that was asked for, and when
 * it is removed. It may unlisten itself, but no other listener. */
struct terminal_listener {
	TAILQ_ENTRY(terminal_listener) entry;
	char id[ID_SIZE];
	void (*changed)(void *context);
	void *context;
};
void terminal_listen(struct terminal_listener *l, const char *id, void (*changed)(void *),
                     void *context);
void terminal_unlisten(struct terminal_listener *l);
void terminal_changed(const char *id);
/* The same for every terminal, after its listeners. There is one follower. */
void terminals_follow(void (*changed)(const char *id));
