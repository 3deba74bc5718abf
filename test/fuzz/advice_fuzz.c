/* Any bytes as the models' answers, as a never-send list and as a screen to mask. Whatever they
 * say, the gate's rules hold. */
#include "clients/committee/mask.h"
#include "padi/brain/ruling.h"
#include "proto/advice/never.h"
#include "proto/lib/utf8.h"

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size);

static void check_ruling(const struct ruling *v)
{
	const struct answer *safety = &v->answers[ROLE_SAFETY];

	if ((safety->is_valid ? v->advice.risk < safety->risk : !v->needs_human) ||
	    (v->dissent && !v->needs_human) || (!v->quorum && *v->advice.keys) ||
	    !utf8_valid(bytes_of(v->advice.why)) || strchr(v->advice.why, 0x1b))
		abort();
	for (const struct answer *a = v->answers; ruling_is_routine(v) && a < v->answers + ROLES;
	     a++)
		if (!a->is_valid || a->risk != RISK_LOW || !streq(a->keys, v->advice.keys))
			abort();
}

/* A line is an answer as it stands, or a short one stands for a valid one, so that those are met.
 */
static struct answer answer_of(struct bytes line)
{
	if (line.len < 2 || line.len > 8)
		return answer_parse(line);
	AUTO(freep)
	char *text = xasprintf("{\"action\":\"%s\",\"risk\":\"%s\",\"why\":\"\",\"keys\":\"%.*s\"}",
	                       action_names[line.ptr[0] % 3], risk_names[line.ptr[0] / 3 % 3],
	                       (int)line.len - 2, (const char *)line.ptr + 1);
	return answer_parse(bytes_of(text));
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
	AUTO(buf_free) struct buf text = { 0 };
	struct bytes rest = { data, size };
	struct ruling v = { 0 };

	for (enum role role = 0; role < ROLES && rest.len; role++)
		v.answers[role] = answer_of(bytes_take_line(&rest));
	ruling_reach(&v, false);
	check_ruling(&v);
	if (!rest.len)
		return 0;

	AUTO(never_free) struct never *never = never_parse("list", rest, &(struct error){ 0 });
	utf8_repair(&text, rest);
	if (never)
		never_for_keys(never, buf_str(&text), v.advice.keys);
	AUTO(freep) char *masked = mask_secrets(buf_str(&text), "ownkey");
	if (strstr(masked, "ownkey"))
		abort();
	return 0;
}
