/* stream.h: copy bytes between a window and one terminal, across restarts of kaval and losses of
 * the network. Nothing here blocks: the owner polls the connections, and calls stream_step.
 *
 *   IDLE       It has not been started, as its terminal may not exist yet.
 *   CHECKING   padi is asked about the terminal, which also restarts missing daemons.
 *   WAITING    A try has failed, and the next follows after a back-off.
 *   ATTACHING  view_attach is under way.
 *   OPEN       kaval sends `output` notifications, each with the offset that has been reached and
 *              the count of input bytes that it has taken. A lost connection leads to ATTACHING.
 *
 * Input is kept in each of these until kaval has confirmed it. The offset and the count ensure that
 * no output is repeated, and no key is typed twice. The other states are ends. */
#pragma once
#include "clients/cli/viewer/input_filter.h"
#include "clients/cli/viewer/window.h"
#include "clients/common/padi_link.h"
#include "proto/lib/id.h"

/* After a switch the screen comes alone, which is quick. The latest history follows in a second
 * repaint, once the user stays or types. That is left out if rows have scrolled off meanwhile, as
 * nothing can be put above them. */
enum history_step {
	HISTORY_WHOLE,  /* a repaint brings all that the window lacks */
	HISTORY_LATEST, /* the next repaint brings the latest lines of it */
	HISTORY_LATER,  /* the next repaint brings none */
	HISTORY_OWED,   /* that repaint has been shown */
};

/* docs/wire.md has the meanings of those that view_attach takes. */
struct stream_options {
	char id[ID_SIZE];
	bool read_only, exclusive, keeps_scrollback, suspends, switches, changes_host;
	bool from_start; /* the terminal was made for this window: show its bytes, with no repaint
	                  */
	bool follows_switch; /* the screen is blank meanwhile, so say soon that we are connecting */
	const char *idle_text; /* what it waits for while IDLE; may be NULL */
	enum history_step history;
	int64_t lines;
};

enum stream_state {
	STREAM_IDLE,
	STREAM_CHECKING,
	STREAM_WAITING,
	STREAM_ATTACHING,
	STREAM_OPEN,
	STREAM_LEFT,      /* after stream_leave */
	STREAM_DETACHED,  /* by `kolu detach` */
	STREAM_EVICTED,   /* another window has taken the terminal over */
	STREAM_SUSPENDED, /* stream_resume may follow */
	STREAM_EXITED,    /* all its output has been shown */
	STREAM_ENDED,     /* it exited while we were not attached */
	STREAM_FAILED,
};

struct stream {
	struct stream_options options;
	struct window *window;
	struct async_rpc *kaval;
	struct padi_link *padi;

	enum stream_state state;
	struct exit_info exit_info; /* once EXITED or ENDED */
	struct error error;         /* once FAILED */
	/* The owner reads these. It clears may_have_lost_keys and switch_request once handled. */
	char *wait_text;               /* what it has been waiting for too long; else NULL */
	bool may_have_lost_keys;       /* a restart has left some unconfirmed */
	struct message switch_request; /* `kolu attach` was run in the terminal */

	/* Output. */
	int64_t offset; /* how far it has come; -1 if a repaint is needed */
	int64_t lines;  /* of history that the window has had */
	enum history_step history;
	int64_t history_due_ms; /* while it is OWED */
	bool has_shown_output, is_covered;
	bool is_stale;          /* output has been skipped, so the window's modes may be wrong */
	int64_t refresh_due_ms; /* when to ask for the repaint that makes up for it; else 0 */
	bool is_ending;         /* it has exited under a note, and its last screen is wanted */
	int resized_row; /* the terminal's cursor after a resize, until the window's is known; else
	                    -1 */
	int cursor_row;  /* for the attach that follows a suspension; else -1 */

	/* Input waits in `unfiltered` until the program's modes are known. `typed` holds it from
	 * byte number `confirmed` on. */
	struct buf unfiltered, typed;
	struct input_filter filter;
	int64_t token, began_ms, confirmed;
	size_t sent;

	/* The connection. */
	bool attached_once, takes_size, is_nested, reuses_connection, owes_pong, has_pinged;
	uint32_t attach_id, detach_id; /* of those requests, while they are under way */
	int failures;
	int64_t due_ms;          /* the end of WAITING; the start of ATTACHING */
	int64_t outage_ms;       /* since when it has not been OPEN */
	int64_t give_up_ms;      /* 0 until a try has failed */
	int64_t silent_since_ms; /* when we sent keys that have had no reply; else 0 */
	struct hang_check hang_check;
	int64_t leave_by_ms; /* 0 unless it is leaving */
	bool awaits_detach;
};

void stream_init(struct stream *s, struct window *window, struct async_rpc *kaval,
                 struct padi_link *padi, const struct stream_options *options);
void stream_free(struct stream *s);

static inline bool stream_has_ended(const struct stream *s)
{
	return s->state > STREAM_OPEN;
}

/* With check, padi is asked first whether the terminal runs. */
void stream_start(struct stream *s, bool check);
void stream_fail(struct stream *s, const struct error *err);
/* After SUSPENDED. cursor_row is where the window's cursor is now, or -1 to get a repaint. */
void stream_resume(struct stream *s, int cursor_row);

void stream_type(struct stream *s, struct bytes keys);
/* How many bytes of input kaval has not confirmed. */
size_t stream_unconfirmed(const struct stream *s);
/* The same, for a stream that has ended; but 0 if its program was seen to exit. */
size_t stream_lost_input(const struct stream *s);
/* The `lines` for the next stream of this terminal in this window. */
int64_t stream_lines_had(const struct stream *s);
/* While a note covers the picture, output would scroll it, so repaints take the output's place.
 * The owner draws the note again after each. */
void stream_set_covered(struct stream *s, bool is_covered);
/* Detach once it has been started and its input confirmed, or give up after a moment. With
 * awaits_detach it also waits for kaval to count one viewer less. */
void stream_leave(struct stream *s, bool awaits_detach);

void stream_step(struct stream *s);
/* When it needs a step even if nothing arrives; INT64_MAX for never. */
int64_t stream_due_ms(const struct stream *s);
