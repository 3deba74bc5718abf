#include "padi/turns/turn_reader.h"

#include <errno.h>
#include <inttypes.h>

#include "padi/turns/turn_log.h"

struct turn_reader turn_reader_new(const struct tracker *k)
{
	struct turn_reader r = { 0 };
	const struct recent_turn *recent;

	if (!k)
		return r;
	id_copy(r.id, k->id);
	r.last_number = k->state.last_number;
	TAILQ_FOREACH(recent, &k->state.turns, entry) {
		struct turn copy = turn_dup(&recent->turn);

		turn_list_take(&r.recent, &copy);
	}
	return r;
}

void turn_reader_free(struct turn_reader *r)
{
	turn_list_free(&r->recent);
	free(r->numbers);
	*r = (struct turn_reader){ 0 };
}

void turn_reader_list(struct turn_reader *r)
{
	int64_t first_recent = r->recent.count ? r->recent.items[0].number : r->last_number + 1;

	if (!r->last_number)
		return;
	r->numbers = turn_log_list(r->id, &r->count);
	while (r->count && r->numbers[r->count - 1] >= first_recent)
		r->count--;
	r->numbers = xrealloc(r->numbers, (r->count + (size_t)(r->last_number - first_recent) + 2) *
	                                          sizeof *r->numbers);
	for (int64_t number = first_recent; number <= r->last_number; number++)
		r->numbers[r->count++] = number;
}

int turn_reader_get(const struct turn_reader *r, int64_t number, struct turn *out,
                    struct error *err)
{
	for (size_t i = 0; i < r->recent.count; i++)
		if (r->recent.items[i].number == number) {
			*out = turn_dup(&r->recent.items[i]);
			return 0;
		}
	if (number > r->last_number)
		return FAIL(err, ERR_UNKNOWN_TURN,
		            "there is no turn %" PRId64 "; the terminal has had %" PRId64, number,
		            r->last_number);
	int rc = turn_log_read(r->id, number, out, err);

	if (rc == -ENOENT)
		return FAIL(err, ERR_UNKNOWN_TURN,
		            "turn %" PRId64
		            " is no longer kept; `[turns] max_per_terminal` sets how "
		            "much is",
		            number);
	return rc < 0 ? -1 : 0;
}
