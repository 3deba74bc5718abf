/* pull.h: when to ask gh about a checkout's pull request. With nobody looking, it is
 * asked only after a change of branch, after a push, and while checks are running. */
#pragma once
#include "padi/base/debounced_job.h"
#include "padi/git/gh.h"
#include "padi/git/head.h"

struct pull {
	struct pull_request shown;

	struct debounced_job lane;
	const char *directory;
	loop_fn *answered;
	void *context;
	bool askable;
	bool outdated; /* the question that gh has is about another branch */
	unsigned failures, follow_ups, polls;
	struct pull_request answer; /* the job's */
};

/* Borrows directory. answered runs after each run of gh, and may free the pull. */
void pull_init(struct pull *p, const char *directory, loop_fn *answered, void *context);
/* Not while its lane is running. */
void pull_free(struct pull *p);
/* The head has been read again. */
void pull_follow(struct pull *p, const struct head *before, const struct head *now);
/* Somebody is looking: ask again if the answer is old. */
void pull_touch(struct pull *p);
