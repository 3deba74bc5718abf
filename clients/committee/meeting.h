/* meeting.h: the three lenses at once, and then the arbiter. It decides nothing: padi's gate does.
 */
#pragma once
#include "clients/committee/model.h"
#include "proto/advice/never.h"
#include "proto/wire/pack.h"

struct agenda {
	struct provider provider;
	const char *lens_model, *arbiter_model;
	struct never *never;
	const char *goal, *screen, *prompt;
};

/* Add {text} or {error} under each role's name, and `tokens`. */
void meeting_hold(const struct agenda *agenda, struct pack *out);
