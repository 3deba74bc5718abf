/* lifecycle_sendInput, for `kolu send`. Input is encoded for the modes that the program has set, so
 * it waits for an up-to-date screen. */
#include <ctype.h>
#include <inttypes.h>
#include <stdio.h>

#include "padi/input/first_input_gate.h"
#include "padi/input/submit.h"
#include "padi/input/typing_encoder.h"
#include "padi/verbs/handlers.h"
#include "proto/screen/render.h"

enum { HASH_LEN = 16, PASTE_MARKERS_LEN = 12, BLINK_MS = 1500, BLINK_POLL_MS = 20 };

struct send_request {
	struct sender sender;
	struct submission submission;
	bool encoded; /* this try encoded the text, so submission.pasted is known */
};

/* After a restart only the receipt is left. Its length shows whether paste markers were added. */
static bool was_pasted(const struct send_request *r)
{
	value *args = r->sender.call->args;
	size_t len = value_bytes(args, "text").len;

	if (r->encoded)
		return r->submission.pasted;
	return len && r->sender.sent[0].bytes != len &&
	       r->sender.sent[0].bytes > PASTE_MARKERS_LEN && r->sender.sent[0].bytes + 3 > len;
}

static int answer(struct send_request *r)
{
	struct sender *s = &r->sender;
	value *args = s->call->args, *keys = value_get(args, "keys");
	bool submitted = value_bool(args, "submit");
	struct pack out = { 0 };

	pack_map(&out, "sent");
	if (value_get(args, "text"))
		pack_int(&out, "textBytes", (int64_t)value_bytes(args, "text").len);
	pack_value(&out, "key", value_get(args, "key"));
	pack_end(&out);
	pack_str(&out, "id", s->id);
	pack_int(&out, "bytes",
	         (int64_t)(s->sent[0].bytes + (submitted ? s->sent[SUBMIT_ENTER].bytes : 0)));
	pack_bool(&out, "paste", was_pasted(r));
	pack_list(&out, "keys");
	for (size_t i = 0; i < value_count(keys); i++)
		pack_text(&out, NULL, value_bytes(value_at(keys, i), NULL));
	pack_value(&out, NULL, value_get(args, "key"));
	if (submitted)
		pack_str(&out, NULL, "Enter");
	pack_end(&out);
	pack_int(&out, "offset", (int64_t)s->sent[0].output_offset);
	return sender_answer(s, &out);
}

/* A dialog may have a blinking dot, and then its screen comes back in a moment. kaval still checks
 * the hash, in one step with the write. */
static bool awaits_blink(const struct sender *s, const struct input_snapshot *snap, value *hash)
{
	AUTO(store_copy_free) struct store_copy copy = { 0 };
	char shown[HASH_LEN + 1];

	if (!hash || agent_phase(terminal_agent(snap->terminal)) != PHASE_AWAITING ||
	    snap->now_ms - s->trying_since_ms >= BLINK_MS || store_read(snap->store, 0, &copy) < 0)
		return false;
	snprintf(shown, sizeof shown, "%016" PRIx64, screen_hash(buf_bytes(&copy.image)));
	return !value_is(hash, NULL, shown);
}

static int step_typing(struct sender *s, const struct input_snapshot *snap, struct error *err)
{
	struct send_request *r = (struct send_request *)s;
	value *screen = value_get(s->call->args, "ifScreen");
	AUTO(buf_free) struct buf data = { 0 };
	int rc;

	if (s->writes)
		return answer(r);
	if (!sender_may_write(s, snap))
		return 0;
	s->needs_screen = true;
	if ((rc = first_input_gate_check(s, snap, err)) < 1)
		return rc;
	if (screen && snap->now_ms - s->trying_since_ms >= SENDER_RETRY_MS)
		return sender_retry_or_fail(s, "has not kept still for a moment", err);
	if (awaits_blink(s, snap, screen))
		return sender_retry_in(s, BLINK_POLL_MS);
	if (typing_encode(s->call->args, &snap->head, terminal_agent(snap->terminal), &data,
	                  &r->submission.pasted, err) < 0)
		return -1;
	r->encoded = true;
	s->needs_screen = screen;
	if (!screen) {
		sender_let_others_pass(s);
		return sender_write(s, buf_bytes(&data), NULL);
	}
	struct pack conditions = input_snapshot_conditions(
	        snap, agent_phase(terminal_agent(snap->terminal)) == PHASE_AWAITING);
	pack_value(&conditions, "screen", screen);
	return sender_write(s, buf_bytes(&data), &conditions);
}

static int step_submitting(struct sender *s, const struct input_snapshot *snap, struct error *err)
{
	struct send_request *r = (struct send_request *)s;

	r->encoded |= !s->writes;
	int rc = submit_advance(s, &r->submission, snap, err);

	return rc == 1 ? answer(r) : rc;
}

/* The input itself may have ended the program, and then the call has succeeded. */
static int ended(struct sender *s, const struct terminal *t UNUSED, struct error *err)
{
	if (s->writes > (value_bool(s->call->args, "submit") ? SUBMIT_ENTER : 0))
		return answer((struct send_request *)s);
	return FAIL(err, ERR_NOT_ACTIVE, "terminal %.8s has ended; nothing was %s", s->id,
	            s->writes ? "submitted" : "sent");
}

static const struct sender_kind TYPING = { sizeof(struct send_request), .step = step_typing,
	                                   .ended = ended };
static const struct sender_kind SUBMITTING = { sizeof(struct send_request), .observes = true,
	                                       .step = step_submitting, .ended = ended };

static int check_hash(value *hash, struct error *err)
{
	struct bytes text = value_bytes(hash, NULL);
	size_t digits = 0;

	while (digits < text.len && isxdigit(text.ptr[digits]) && !isupper(text.ptr[digits]))
		digits++;
	if (!hash || (text.len == HASH_LEN && digits == HASH_LEN))
		return 0;
	return FAIL(err, ERR_BAD_ARGUMENT,
	            "a screen's hash is 16 lower-case hexadecimal digits, as `kolu snapshot "
	            "--json` gives it");
}

void verb_send(struct call *call)
{
	AUTO(pack_free) struct pack details = { 0 };
	bool submit = value_bool(call->args, "submit");
	struct error err;

	if (typing_check(call->args, &err, &details) < 0 ||
	    check_hash(value_get(call->args, "ifScreen"), &err) < 0) {
		call_error_with(call, &err, &details);
		return;
	}
	struct sender *s = sender_new(call, submit ? &SUBMITTING : &TYPING);
	if (!s)
		return;
	s->needs_screen = submit || typing_needs_modes(call->args);
	sender_resume(s);
}
