#include "padi/verbs/grep_turns.h"

#include "proto/verbs/pattern.h"

static bool wants_more(const struct grep_query *query, const struct grep_matches *found)
{
	return found->count < query->skip + query->wanted;
}

static int search_text(struct grep_scanner *s, char *text, struct grep_match place,
                       struct grep_matches *out, struct error *err)
{
	struct bytes rest = bytes_of(text ? text : "");

	s->query->searched_bytes += rest.len;
	pattern_repair_utf8((uint8_t *)text, rest.len);
	while (rest.len && wants_more(s->query, out)) {
		struct bytes line = bytes_take_line(&rest);

		line.len -= line.ptr[line.len - 1] == '\n';
		if (grep_scan_line(s, line, &place.text, err) < 0)
			return -1;
		if (place.text)
			grep_matches_add(out, place);
	}
	return 0;
}

int grep_turns(struct turn_reader *turns, struct grep_scanner *s, struct grep_matches *out,
               struct error *err)
{
	int rc = 0;

	turn_reader_list(turns);
	out->lost |= turns->last_number > (int64_t)turns->count;
	for (size_t i = 0; i < turns->count && wants_more(s->query, out); i++) {
		AUTO(turn_free) struct turn turn = { 0 };
		struct grep_match place = { .turn = turns->numbers[i], .is_prompt = true };

		if (turn_reader_get(turns, place.turn, &turn, err) < 0) {
			rc = -1;
			continue;
		}
		pattern_limit_cpu(s->pattern, GREP_CPU_MS_MAX);
		if (search_text(s, turn.prompt, place, out, err) < 0)
			return -1;
		place.is_prompt = false;
		if (search_text(s, turn.reply, place, out, err) < 0 ||
		    search_text(s, turn.error, place, out, err) < 0)
			return -1;
	}
	return rc;
}
