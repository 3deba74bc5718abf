/* fleet_view.h: the list of terminals, with a preview of the selected one.
 *
 *   fleet_list    the rows, the filter and the selection
 *   fleet_draw    the layout; fleet_parts.h has its parts
 *   fleet_keys    keys and the mouse
 *   fleet_modes   questions to the user
 *   fleet_actions the calls to padi
 *
 * An action is bound to the terminal, and the dialog, that were on the screen when it began. */
#pragma once
#include "clients/cli/views/pager.h"
#include "clients/cli/views/preview.h"

struct fleet_row {
	struct overview_row shown;
	struct place place;
	const char *heading; /* above it; may be NULL */
};

/* What a click at a place on the screen does. */
struct click_area {
	unsigned y, from_x, to_x;
	enum { CLICK_ROW = 1, CLICK_CHOICE, CLICK_HOST, CLICK_KEY } kind;
	struct place place; /* for the first three */
	uint32_t number;    /* of the choice, or the key's */
};

enum create_field {
	FIELD_DIRECTORY,
	FIELD_WORKTREE,
	FIELD_COMMAND,
	FIELD_PROMPT,
	FIELD_NAME,
	CREATE_FIELDS
};

enum fleet_mode {
	MODE_LIST,
	MODE_FILTER,
	MODE_PROMPT,
	MODE_ANSWER,
	MODE_RENAME,
	MODE_KILL,
	MODE_SLEEP,
	MODE_CREATE,
	MODE_HELP,
};

struct fleet_view {
	struct fleet *fleet;
	bool is_read_only;
	const char *control_key; /* its name; NULL if there is none */
	struct host *host;       /* whose terminals are listed */
	bool needs_drawing;

	struct fleet_row *rows;
	size_t count, needing_count; /* those that need a person come first */
	uint64_t revision;           /* the fleet's, when the rows were made */
	struct text_field filter;
	size_t selected;      /* an index; count if there is no row */
	struct place wanted;  /* the selected terminal, or one to select once it is listed */
	bool prefers_needing; /* over `wanted`, until the first key */
	unsigned scrolled;    /* lines of the list that are above its top */
	struct preview preview;

	enum fleet_mode mode;
	struct place target; /* of the mode */
	char *target_label, *target_dialog;
	struct text_field text;
	struct place draft_place; /* whose unsent prompt the draft is */
	struct text_field draft, form[CREATE_FIELDS];
	struct host *form_host;
	enum create_field focus;
	bool is_creating;
	size_t actions; /* under way */
	char *message;  /* until the next key; may be NULL */
	bool is_failure;

	/* What is on the screen. */
	struct place shown_place;
	char *shown_dialog;       /* of that terminal; NULL if it has none */
	int64_t ignores_until_ms; /* a key before then was meant for what was there earlier */
	bool ignores_all_keys;    /* and not just to keys that act on a terminal */
	bool has_user_moved;      /* since the last drawing */
	unsigned window_cols, window_rows, list_rows, help_scrolled;
	bool has_rows_below; /* the list goes on below the window */
	int64_t ages_due_ms;
	struct click_area *areas, pressed, armed; /* the last is a choice that was clicked once */
	size_t area_count;
};

/* What the user wants of the window. */
struct fleet_request {
	enum { REQUEST_NONE, REQUEST_LEAVE, REQUEST_ATTACH, REQUEST_READ } kind;
	struct place place;
	enum pager_subject subject;
};

void fleet_view_init(struct fleet_view *v, struct fleet *fleet, bool is_read_only,
                     const char *control_key);
void fleet_view_free(struct fleet_view *v);

/* List that host's terminals, and select that one of them, or with prefers_needing the first that
 * needs a person. place->id may be empty. */
void fleet_view_open(struct fleet_view *v, const struct place *place, bool prefers_needing);
/* Stop the preview. Actions go on. */
void fleet_view_hide(struct fleet_view *v);
/* For a moment, ignore the keys that act on a terminal, or all keys, as the user has not asked for
 * what is now on the screen. */
void fleet_view_ignore_keys(struct fleet_view *v, bool all);
/* text may be NULL. */
void fleet_view_say(struct fleet_view *v, bool is_failure, const char *text);

void fleet_view_step(struct fleet_view *v);
int64_t fleet_view_due_ms(const struct fleet_view *v);
struct fleet_request fleet_view_take(struct fleet_view *v, struct key_token token);
void fleet_view_draw(struct fleet_view *v, struct frame *f);
