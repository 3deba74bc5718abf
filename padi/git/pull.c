#include "padi/git/pull.h"

#include "padi/base/text.h"
#include "padi/git/remote.h"
#include "proto/lib/clock.h"

enum {
	QUIET_MS = 100,
	DOUBLINGS_MAX = 4,
	/* After a push, the pull request and its checks take a while to appear. */
	FOLLOW_UPS = 2,
	/* About two hours' worth. A check may wait for an approval that never comes. */
	POLLS_MAX = 120,
};

static int64_t interval_ms(void)
{
	return clock_env_ms("KOLU_GH_INTERVAL_MS", 60000);
}

static void begin(void *context)
{
	struct pull *p = context;

	p->outdated = false;
}

static int ask(void *context, struct error *err UNUSED)
{
	struct pull *p = context;

	p->answer = gh_ask(p->directory);
	return 0;
}

static void plan_next(struct pull *p)
{
	bool failed = p->shown.kind == PULL_UNAVAILABLE || p->shown.kind == PULL_UNSUPPORTED;

	p->failures = failed ? p->failures + 1 : 0;
	if (pull_request_is_unfinished(&p->shown) && p->polls < POLLS_MAX) {
		p->polls++;
		debounced_job_poll(&p->lane, interval_ms() * MIN(p->polls, 4) / 4);
	} else if (p->polls && p->polls < POLLS_MAX && failed && p->failures <= DOUBLINGS_MAX) {
		debounced_job_poll(&p->lane, interval_ms() << (p->failures - 1));
	} else if (p->follow_ups && !failed) {
		debounced_job_poll(&p->lane,
		                   p->follow_ups == FOLLOW_UPS ? interval_ms() / 4 : interval_ms());
		p->follow_ups--;
	} else if (!failed && !pull_request_is_unfinished(&p->shown)) {
		p->polls = 0;
	}
}

static void on_answer(void *context, const struct error *err)
{
	struct pull *p = context;

	if (err)
		p->answer = (struct pull_request){ .kind = PULL_UNAVAILABLE, .code = "unknown" };
	if (p->outdated) {
		pull_request_free(&p->answer);
	} else {
		pull_request_free(&p->shown);
		p->shown = p->answer;
		p->answer = (struct pull_request){ 0 };
		plan_next(p);
	}
	p->answered(p->context);
}

void pull_init(struct pull *p, const char *directory, loop_fn *answered, void *context)
{
	static struct debounced_job_kind questions = {
		.begin = begin,
		.work = ask,
		.done = on_answer,
		.slots.limit = 4,
		.slot_ms = 2000,
	};

	*p = (struct pull){ .directory = directory, .answered = answered, .context = context };
	debounced_job_init(&p->lane, &questions, p);
}

void pull_free(struct pull *p)
{
	debounced_job_free(&p->lane);
	pull_request_free(&p->shown);
}

void pull_follow(struct pull *p, const struct head *before, const struct head *now)
{
	bool was_askable = p->askable;
	bool another = !same_text(before->branch, now->branch) || !same_text(before->url, now->url);
	bool pushed = !another && was_askable && now->pushed_commit &&
	              !same_text(before->pushed_commit, now->pushed_commit);
	bool fetched = !same_text(before->upstream_ref, now->upstream_ref) ||
	               !same_text(before->upstream_commit, now->upstream_commit);

	/* During a rebase gh cannot tell the branch, and the last answer stands. */
	p->askable = now->branch && !now->detached && now->url && remote_has_host(now->url);
	p->outdated |= another || !p->askable;
	if (another) {
		pull_request_free(&p->shown);
		if (p->askable)
			p->shown.kind = PULL_PENDING;
		else if (now->url && !remote_has_host(now->url))
			p->shown.kind = PULL_UNSUPPORTED;
	}
	if (another || pushed) {
		p->polls = 0;
		p->follow_ups = pushed ? FOLLOW_UPS : 0;
	}
	if (!p->askable)
		debounced_job_cancel(&p->lane);
	else if (another || pushed || !was_askable)
		debounced_job_note_change(&p->lane, QUIET_MS);
	else if (fetched)
		pull_touch(p);
}

void pull_touch(struct pull *p)
{
	unsigned doublings = p->failures ? MIN(p->failures - 1, DOUBLINGS_MAX) : 0;

	if (p->askable)
		debounced_job_refresh(&p->lane, interval_ms() << doublings);
}
