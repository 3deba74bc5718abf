/* kaval.h: padi's connection to kaval. It outlasts workers: a call that is pending when one dies is
 * sent again to the next, which is safe as each of kaval's verbs can be repeated. */
#pragma once
#include "proto/verbs/verbs.h"
#include "proto/wire/pack.h"

/* How long to wait for kaval before reading a screen that may be slightly behind. */
enum { KAVAL_SYNC_MS = 2000 };

struct kaval_events {
	/* A new connection is about to list every terminal. */
	void (*listing)(void);
	/* A terminal is listed, has started or has ended. The handler may take *fd, its store. */
	void (*terminal)(value *state, int *fd);
	/* kaval's `stirred` notification: the terminals that it lists have had output. */
	void (*had_output)(value *notification);
	/* Its `backlog` notification: a terminal has much output that is not in the log yet. */
	void (*has_backlog)(value *notification);
	/* The list was complete. */
	void (*listed)(void);
	/* kaval_is_settled has become true. */
	void (*settled)(void);
};

/* Also keeps a keeper running. */
void kaval_start(const struct kaval_events *handlers);

/* Call it when keeper_is_ready may have changed. */
void kaval_on_keeper_changed(void);

/* False while a keeper or a worker is being replaced, when an answer might be out of date. It
 * becomes true again when both are back, or after some seconds if they are not. */
bool kaval_is_settled(void);
/* changed is called whenever kaval may have come or gone. There is one observer. */
void kaval_set_observer(void (*changed)(void));
/* Fills *err, with ERR_UNREACHABLE. */
void kaval_explain_absence(struct error *err);

struct kaval_answer {
	/* NULL on success. After ERR_UNANSWERED, kaval may still have done it. */
	const struct error *err;
	value *result;
	int fd; /* may be taken */
};
typedef void kaval_done(void *context, struct kaval_answer *answer);
struct kaval_request;

/* Moves *args. timeout_ms 0 is none. done, which may be NULL, never runs from inside this call. */
struct kaval_request *kaval_call(enum verb_id verb, struct pack *args, int64_t timeout_ms,
                                 kaval_done *done, void *context);
/* The same, for a verb that takes only a terminal; id may be NULL. */
struct kaval_request *kaval_call_on(enum verb_id verb, const char *id, int64_t timeout_ms,
                                    kaval_done *done, void *context);
/* Have kaval publish a terminal's screen, or all with id NULL, waiting KAVAL_SYNC_MS at most. */
void kaval_sync(const char *id, kaval_done *done, void *context);
/* done will not run. Harmless on NULL. */
void kaval_cancel(struct kaval_request *request);
