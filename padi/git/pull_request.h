/* pull_request.h: ask the gh command about the pull request of a checkout's branch. */
#pragma once
#include "padi/git/pr_checks.h"
#include "proto/wire/pack.h"

struct check_run {
	char *name;
	enum check_outcome outcome;
};

/* Zero-initialised is absent. */
struct pull_request {
	enum { PR_ABSENT, PR_PENDING, PR_UNSUPPORTED, PR_UNAVAILABLE, PR_OK } kind;
	union {
		const char *code; /* why it is unavailable */
		struct {
			int64_t number;
			char *title, *url;
			const char *state;
			struct check_run *runs;
			size_t run_count;
		} ok;
	};
};

void pull_request_free(struct pull_request *pr);
/* Whether it is open, and one of its checks has not ended. */
bool pull_request_has_pending_checks(const struct pull_request *pr);
/* Add a Record's pr. */
void pull_request_describe(const struct pull_request *pr, struct pack *out);

/* Interpret what `gh pr view --json` has printed, which is NULL if it was not JSON. */
struct pull_request pull_request_from_json(const json_t *root);
/* Interpret its exit status and stderr, if it has failed. */
struct pull_request pull_request_from_failure(int status, const char *err);
/* Run that command through a safe view of the repository. This blocks. */
struct pull_request pull_request_query(const char *directory);
