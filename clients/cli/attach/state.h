/* state.h: what the parts of a session (session.h) share. */
#pragma once
#include "clients/cli/attach/session.h"
#include "clients/cli/fleet/alerts.h"
#include "clients/cli/viewer/control_key.h"
#include "clients/cli/viewer/sent_history.h"
#include "clients/cli/viewer/stream.h"
#include "clients/cli/views/fleet_view.h"

/* How long keys that are typed ahead wait for a listing, or for the pager's lines. */
#define HOLD_MS clock_env_ms("KOLU_TEST_HOLD_MS", 2000)

enum shown_kind { SHOWS_NOTHING, SHOWS_TERMINAL, SHOWS_FLEET, SHOWS_PAGER };

/* Where the window goes next. SHOWS_NOTHING detaches. */
struct destination {
	enum shown_kind kind;
	struct place place; /* for the fleet view, the terminal to select, or only its host */
	enum { START_AS_IS, START_WOKEN, START_NEW_SHELL } start;
	struct place beside; /* whose directory a new shell starts in */
	bool read_only;
	bool prefers_needing;       /* as for fleet_view_open */
	enum pager_subject subject; /* for the pager */
};

struct session {
	struct invocation *in;
	struct session_options options;
	struct window window;
	struct fleet fleet;
	struct sent_history sent;

	enum shown_kind shows;
	struct stream stream; /* while it shows a terminal */
	struct fleet_view view;
	struct pager pager; /* while it shows that */
	struct frame frame;
	enum shown_kind under_pager;

	/* The first terminal, the one that is shown or was last, and the one before that. */
	struct place first, current, previous;
	struct place on_screen; /* whose picture the main screen has, even if it has gone */
	bool is_current_read_only, has_switched;
	bool is_current_starting; /* we have created or woken it, and the listing does not say so
	                             yet */
	bool is_leaving;
	struct destination next; /* while it is leaving */

	struct control_key keys;
	char *key_name;         /* of the control key; NULL if there is none */
	int64_t hold_until_ms;  /* see HOLD_MS */
	bool was_interrupt_key; /* the last key that a program got was Ctrl+C */

	/* For notes.c. */
	int64_t hint_due_ms; /* while the control key is pending */
	bool shows_help;
	char *notice; /* may be NULL */
	int64_t notice_until_ms;
	struct strv note; /* as it is drawn */
	unsigned note_cols, note_rows;
	struct alerts alerts;

	bool is_over, dies_of_interrupt;
	int status; /* -1 with error */
	struct error error;
};

/* Whether the window is that of `kolu run`, and is at its own terminal. */
static inline bool session_is_at_own_run(const struct session *s)
{
	return s->options.is_run && s->shows == SHOWS_TERMINAL &&
	       place_equal(&s->current, &s->first);
}

/* The same, and it has no control key. */
static inline bool session_is_invisible(const struct session *s)
{
	return session_is_at_own_run(s) && !s->options.control_key.code;
}

/* Poll the window and every connection, until the deadline at the latest. */
void session_wait(struct session *s, int64_t deadline_ms);

/* notes.c */

/* Show a line over the terminal for a moment, or as the message of the view that is shown. */
void notes_tell(struct session *s, const char *text);
/* A key has been typed, so what was shown until then goes. */
void notes_dismiss(struct session *s);
void notes_step(struct session *s);
int64_t notes_due_ms(const struct session *s);

/* navigate.c */

/* Go there, once the terminal that is shown has been left. */
void navigate_to(struct session *s, struct destination to);
void navigate_to_terminal(struct session *s, const struct place *place);
void navigate_to_fleet(struct session *s, const struct place *selected, bool prefers_needing);
/* Back to the terminal from which the view or the pager was opened; if there is none, detach. */
void navigate_back(struct session *s);
/* Free the stream or the pager, and arrive at s->next. */
void navigate_arrive(struct session *s);
void navigate_begin(struct session *s, const struct session_start *start);

/* ending.c */

/* The stream has ended by itself. */
void ending_handle(struct session *s);

/* keys.c */

/* Use the input up to the first key that changes what is shown. */
void keys_step(struct session *s);
/* Whether there is input that can be used now. */
bool keys_are_ready(const struct session *s);
