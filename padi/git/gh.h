/* gh.h: what the gh command says of a branch's pull request. */
#pragma once
#include "padi/git/checks.h"
#include "proto/wire/pack.h"

struct check_run {
	char *name;
	enum outcome outcome;
};

/* Zero-initialised is absent. */
struct pull_request {
	enum { PULL_ABSENT, PULL_PENDING, PULL_UNSUPPORTED, PULL_UNAVAILABLE, PULL_OK } kind;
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

void pull_request_free(struct pull_request *p);
/* Whether it is open, and one of its checks has not ended. */
bool pull_request_is_unfinished(const struct pull_request *p);
/* Add a Record's pr. */
void pull_request_describe(const struct pull_request *p, struct pack *out);

/* The meaning of how `gh pr view --json` has ended. */
struct pull_request gh_interpret(int status, struct bytes out, const char *err);
/* Run it, through a view of the repository (view.h). It blocks. */
struct pull_request gh_ask(const char *directory);
