/* Any bytes as the models' answers, as a never-send list and as a screen to mask. Whatever they
 * say, the rules of decision.c hold. */
#include "clients/committee/mask.h"
#include "padi/brain/decision.h"
#include "proto/advice/never_send.h"
#include "proto/lib/utf8.h"

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size);

static void check_decision(const struct decision *d)
{
	const struct model_answer *safety = &d->answers[ROLE_SAFETY];

	if ((safety->is_valid ? d->advice.risk < safety->risk : !d->needs_human) ||
	    (d->dissent && !d->needs_human) || (!d->quorum && *d->advice.keys) ||
	    !utf8_valid(bytes_of(d->advice.why)) || strchr(d->advice.why, 0x1b))
		abort();
	for (const struct model_answer *a = d->answers;
	     decision_is_safe(d) && a < d->answers + ROLES; a++)
		if (!a->is_valid || a->risk != RISK_LOW || !streq(a->keys, d->advice.keys))
			abort();
}

/* A short line is expanded into a well-formed answer, which the fuzzer would rarely find itself. */
static struct model_answer answer_of(struct bytes line)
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
	struct decision d = { 0 };

	for (enum role role = 0; role < ROLES && rest.len; role++)
		d.answers[role] = answer_of(bytes_take_line(&rest));
	decision_make(&d, false);
	check_decision(&d);
	if (!rest.len)
		return 0;

	AUTO(never_send_free)
	struct never_send *list = never_send_parse("list", rest, &(struct error){ 0 });
	utf8_repair(&text, rest);
	if (list)
		never_send_match_keys(list, buf_str(&text), d.advice.keys);
	AUTO(freep) char *masked = mask_secrets(buf_str(&text), "ownkey");
	if (strstr(masked, "ownkey"))
		abort();
	return 0;
}
