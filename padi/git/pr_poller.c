#include "padi/git/pr_poller.h"

#include "padi/git/remote_url.h"
#include "proto/lib/clock.h"

enum {
	QUIET_MS = 100,
	RETRIES_MAX = 4,
	BACKOFF_MAX_INTERVALS = 16,
	FOLLOW_UPS = 2,
	/* About two hours' worth. A check may wait for an approval that never comes. */
	POLLS_MAX = 120,
};

static int64_t interval_ms(void)
{
	return clock_env_ms("KOLU_GH_INTERVAL_MS", 60000);
}

/* One interval, which doubles with each failure after the first. */
static int64_t backoff_ms(const struct pr_poller *p)
{
	return interval_ms() * backoff_after(MAX(p->failures, 1), 1, BACKOFF_MAX_INTERVALS);
}

static void begin_query(void *context)
{
	struct pr_poller *p = context;

	p->discards_result = false;
}

static int query(void *context, struct error *err UNUSED)
{
	struct pr_poller *p = context;

	p->result = pull_request_query(p->directory);
	return 0;
}

static void schedule_next(struct pr_poller *p)
{
	bool failed = p->current.kind == PR_UNAVAILABLE || p->current.kind == PR_UNSUPPORTED;
	bool checks_running = pull_request_has_pending_checks(&p->current);

	p->failures = failed ? p->failures + 1 : 0;
	if (checks_running && p->polls < POLLS_MAX) {
		p->polls++;
		debounced_job_poll(&p->job, interval_ms() * MIN(p->polls, 4) / 4);
	} else if (p->polls && p->polls < POLLS_MAX && failed && p->failures <= RETRIES_MAX) {
		debounced_job_poll(&p->job, backoff_ms(p));
	} else if (p->follow_ups_left && !failed) {
		debounced_job_poll(&p->job,
		                   interval_ms() / (p->follow_ups_left == FOLLOW_UPS ? 4 : 1));
		p->follow_ups_left--;
	} else if (!failed && !checks_running) {
		p->polls = 0;
	}
}

static void on_queried(void *context, const struct error *err)
{
	struct pr_poller *p = context;

	if (err)
		p->result = (struct pull_request){ .kind = PR_UNAVAILABLE, .code = "unknown" };
	if (p->discards_result) {
		pull_request_free(&p->result);
	} else {
		pull_request_free(&p->current);
		p->current = p->result;
		p->result = (struct pull_request){ 0 };
		schedule_next(p);
	}
	p->done(p->context);
}

void pr_poller_init(struct pr_poller *p, const char *directory, loop_fn *done, void *context)
{
	static struct debounced_job_kind queries = {
		.begin = begin_query,
		.work = query,
		.done = on_queried,
		.slots.limit = 4,
		.slot_ms = 2000,
	};

	*p = (struct pr_poller){ .directory = directory, .done = done, .context = context };
	debounced_job_init(&p->job, &queries, p);
}

void pr_poller_free(struct pr_poller *p)
{
	debounced_job_free(&p->job);
	pull_request_free(&p->current);
}

void pr_poller_update(struct pr_poller *p, const struct head *before, const struct head *now)
{
	bool was_enabled = p->enabled;
	bool switched =
	        !streq_ptr(before->branch, now->branch) || !streq_ptr(before->url, now->url);
	bool pushed = !switched && was_enabled && now->pushed_commit &&
	              !streq_ptr(before->pushed_commit, now->pushed_commit);
	bool fetched = !streq_ptr(before->upstream_ref, now->upstream_ref) ||
	               !streq_ptr(before->upstream_commit, now->upstream_commit);

	/* During a rebase gh cannot tell the branch, so the last answer is kept. */
	p->enabled = now->branch && !now->detached && now->url && remote_url_has_host(now->url);
	p->discards_result |= switched || !p->enabled;
	if (switched) {
		pull_request_free(&p->current);
		if (p->enabled)
			p->current.kind = PR_PENDING;
		else if (now->url && !remote_url_has_host(now->url))
			p->current.kind = PR_UNSUPPORTED;
	}
	if (switched || pushed) {
		p->polls = 0;
		p->follow_ups_left = pushed ? FOLLOW_UPS : 0;
	}
	if (!p->enabled)
		debounced_job_cancel(&p->job);
	else if (switched || pushed || !was_enabled)
		debounced_job_note_change(&p->job, QUIET_MS);
	else if (fetched)
		pr_poller_refresh(p);
}

void pr_poller_refresh(struct pr_poller *p)
{
	if (p->enabled)
		debounced_job_refresh(&p->job, backoff_ms(p));
}
