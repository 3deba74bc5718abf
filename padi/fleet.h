/* fleet.h: every terminal that padi knows, in memory. Work that outlives a callback holds an id and
 * looks the member up again. */
#pragma once
#include "padi/authored/intent.h"
#include "padi/authored/record.h"
#include "padi/sensors/observed.h"
#include "proto/base/loop.h"
#include "proto/wire/server.h"

/* Where the last screen of a terminal that has ended stands, while kaval's copy matters. */
enum last_screen { LAST_SCREEN_NONE, LAST_SCREEN_UNSAVED, LAST_SCREEN_SAVING, LAST_SCREEN_SAVED };

struct member {
	TAILQ_ENTRY(member) entry;
	struct record record;
	struct observed observed;
	struct watch pulse; /* the next look (padi/pulse.h) */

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
	struct watch release_timer;
	int stray_pidfd; /* watches a live process that kaval does not hold; else -1 */
	struct watch stray_exit;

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
extern TAILQ_HEAD(member_list, member) fleet;

/* Moves *record. */
struct member *fleet_add(struct record *record);
/* From memory only. */
void fleet_remove(struct member *m);

struct member *fleet_find(const char *id);
struct member *fleet_find_name(const char *name);
/* By id, name or unique id prefix, in any letter case. */
struct member *fleet_resolve(struct bytes reference, struct error *err);
size_t fleet_count_active(void);

void fleet_claim(struct member *m, struct client *client);
void fleet_release_claims(struct client *client);

/* Run the sensors. */
void fleet_observe(struct member *m);
/* Add the fields of its Record, as of the last look, to the open map. */
void fleet_describe(const struct member *m, struct pack *out);
/* Whether `ls` shows it without --all. */
bool fleet_is_listed(const struct member *m);
/* Forget all that was known of its last process, to make room for the next. */
void fleet_renew(struct member *m);
void fleet_drop_store(struct member *m);
/* Why an active terminal's screen cannot be read. Fills *err, with kind "unreachable". */
void fleet_explain_blindness(const struct member *m, struct error *err);
void fleet_stop_watching_stray(struct member *m);

/* Told when a terminal's Record may have changed, when it has output that was asked for, and when
 * it is removed. It may unlisten itself, but no other listener. */
struct fleet_listener {
	TAILQ_ENTRY(fleet_listener) entry;
	char id[ID_SIZE];
	void (*changed)(void *context);
	void *context;
};
void fleet_listen(struct fleet_listener *l, const char *id, void (*changed)(void *), void *context);
void fleet_unlisten(struct fleet_listener *l);
void fleet_changed(const char *id);
/* The same for every terminal, after its listeners. There is one follower. */
void fleet_follow(void (*changed)(const char *id));
