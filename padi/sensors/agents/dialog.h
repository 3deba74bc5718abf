/* dialog.h: read the question and the choices of a dialog off an agent's screen.
 *
 * The agents draw a dialog at the bottom, in place of the input box, in one of three layouts, or
 * in one that a `choice` rule of its definition describes. This does not tell whether there is a
 * dialog: call it when other evidence says so. */
#pragma once
#include "padi/sensors/agents/viewport.h"
#include "proto/wire/pack.h"

enum { DIALOG_CHOICES_MAX = 20, DIALOG_ID_SIZE = 13 };

/* A plain value. */
struct dialog {
	char id[DIALOG_ID_SIZE]; /* this and the next are set by dialog_tracker.h */
	int64_t shown_ms;
	char question[QUESTION_SIZE];
	char text[QUESTION_SIZE]; /* all that stands above the choices, as one line */
	uint64_t hash; /* of what it asks. The selection, and text typed into it, do not count */

	enum dialog_layout {
		DIALOG_NUMBERED, /* a row for each choice, whose number is its key */
		DIALOG_COLUMN,   /* a row for each choice, chosen with Up and Down */
		DIALOG_ROW,      /* all on one row, chosen with Left and Right */
	} layout;
	struct dialog_choice {
		int number; /* as shown; if none is, counted from 1 */
		char label[LINE_SIZE];
		char letter;     /* shown, and typed, in place of its number; else 0 */
		const char *key; /* if it is no row of the list, the key that takes it; else NULL */
		enum choice_meaning {
			CHOICE_OTHER,
			CHOICE_YES,
			CHOICE_NO,
			CHOICE_TEXT
		} meaning; /* by a rule */
	} choices[DIALOG_CHOICES_MAX];
	const char *slow_rule; /* the name of a `choice` rule that took too long, or NULL */
	int count;             /* 0 if no choices could be read */
	int selected;          /* an index; -1 if that cannot be told */
	bool is_confirmation;  /* it only wants Enter, to confirm the answer to the dialog before */
};

/* Fills *out in either case. Returns whether it has found choices. */
bool dialog_read(const struct definition *definition, const struct viewport *v, struct dialog *out);
/* Add `dialog` to the open map. */
void dialog_describe(const struct dialog *d, struct pack *out);
