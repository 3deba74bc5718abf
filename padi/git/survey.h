/* survey.h: walk a checkout, and watch every folder in which a change could alter its
 * status: not those that are ignored, nor other repositories, but submodules. It blocks. */
#pragma once
#include "padi/git/layout.h"
#include "padi/git/tracked.h"
#include "padi/git/watches.h"

struct survey {
	struct git_view *view; /* of the top of the checkout */
	const struct tracked *tracked;
	struct watches *watches;
	const char *label; /* of the top: "", or a submodule's path and a slash */
};

/* Walk these folders, which need not exist; "" is the whole checkout. It stops early if the
 * watches run out. Returns 0, or -1 if it could not be told what is ignored. */
int survey_walk(struct survey *s, const struct strv *folders);
