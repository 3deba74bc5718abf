#include "clients/cli/viewer/stream_connect.h"

#include "proto/lib/clock.h"

enum {
	ATTACH_MS = 5000,
	OUTAGE_MS = 60000, /* but while the network is down it tries for ever */
	RETRY_MS = 20,
	NOTICEABLE_MS = 1000,
	NOTICEABLE_SWITCH_MS = 300,
	SWITCH_LINES = 1000,
};

static struct endpoint *endpoint_of(const struct stream *s)
{
	return s->kaval->client.endpoint;
}

void stream_set_wait_text(struct stream *s, const char *text)
{
	free(s->wait_text);
	s->wait_text = xstrdup(text);
}

void stream_check_for_hang(struct stream *s)
{
	if (!hang_check_step(&s->hang_check, &endpoint_of(s)->root))
		return;
	AUTO(freep) char *cause = endpoint_describe_wait(endpoint_of(s), DAEMON_KAVAL);

	if (cause)
		stream_set_wait_text(s, cause);
}

bool stream_is_nested(const struct stream *s)
{
	const char *inside = getenv("KAVAL_TERMINAL_ID");

	return (inside && *inside) || streq(s->window->keyboard.probe.name, "kolu");
}

static void pack_options(const struct stream *s, struct pack *args)
{
	const struct stream_options *o = &s->options;
	const char *inside = getenv("KAVAL_TERMINAL_ID");

	pack_str(args, "id", o->id);
	pack_bool(args, "exclusive", o->exclusive && !s->attached_once);
	pack_bool(args, "keepsScrollback", o->keeps_scrollback);
	pack_bool(args, "suspends", o->suspends);
	pack_bool(args, "switches", o->switches);
	pack_bool(args, "changesHost", o->changes_host);
	pack_bool(args, "answersPings", true);
	pack_bool(args, "nested", s->is_nested);
	if (inside && id_valid(bytes_of(inside)))
		pack_str(args, "within", inside);
	if (s->history == HISTORY_LATER || s->history == HISTORY_LATEST)
		pack_int(args, "maxLines", s->history == HISTORY_LATEST ? SWITCH_LINES : 0);
}

void stream_connect_attach(struct stream *s)
{
	AUTO(pack_free) struct pack args = { 0 };

	/* A connection's rights are fixed by its hello. */
	if (s->kaval->client.read_only != s->options.read_only)
		async_rpc_close(s->kaval);
	s->kaval->client.read_only = s->options.read_only;
	s->reuses_connection = async_rpc_is_open(s->kaval);
	s->takes_size |= s->window->resize_due_ms != 0;
	s->window->resize_due_ms = 0;
	s->is_nested = stream_is_nested(s);

	pack_options(s, &args);
	pack_int(&args, "cols", s->window->cols);
	pack_int(&args, "rows", s->window->rows);
	pack_bool(&args, "takeSize", s->takes_size);
	if (s->offset >= 0)
		pack_int(&args, "offset", s->offset);
	if (s->cursor_row >= 0)
		pack_int(&args, "cursorRow", s->cursor_row);
	pack_int(&args, "lines", s->lines);
	pack_int(&args, "token", s->token);
	pack_int(&args, "typed", s->confirmed);
	if (s->sent)
		pack_int(&args, "retryAfterMs", clock_boot_ms() - s->began_ms);
	s->attach_id = async_rpc_request(s->kaval, VERB_VIEW_ATTACH, &args);
	s->detach_id = 0;
	s->state = STREAM_ATTACHING;
	s->due_ms = clock_now_ms();
}

void stream_connect_again(struct stream *s)
{
	s->outage_ms = clock_now_ms();
	s->hang_check = hang_check_begin();
	s->failures = 0;
	s->give_up_ms = 0;
	stream_connect_attach(s);
}

static void back_off(struct stream *s)
{
	s->state = STREAM_WAITING;
	s->due_ms =
	        clock_now_ms() + MAX(endpoint_backoff_ms(endpoint_of(s), s->failures), RETRY_MS);
}

static void on_checked(void *context, struct message *reply, const struct error *err)
{
	struct stream *s = context;
	const char *id = s->options.id;
	bool is_parked = value_is(reply->body, "state", "parked");

	s->exit_info = value_exit(reply->body, "exit");
	if (err && err->kind == ERR_UNKNOWN_TERMINAL) {
		error_set(&s->error, err->kind, "terminal %.8s has been removed", id);
		s->state = STREAM_FAILED;
	} else if (is_parked || value_is(reply->body, "state", "sleeping")) {
		error_set(&s->error, ERR_NOT_ACTIVE,
		          "terminal %.8s is %s; `%s wake %.8s` brings it back", id,
		          is_parked ? "parked" : "sleeping", endpoint_kolu(endpoint_of(s)), id);
		s->state = STREAM_FAILED;
	} else if (s->exit_info.kind != EXIT_NONE) {
		s->state = STREAM_ENDED;
	} else if (s->failures) {
		back_off(s);
	} else {
		stream_connect_attach(s);
	}
}

void stream_connect_check(struct stream *s)
{
	struct pack args = { 0 };

	s->state = STREAM_CHECKING;
	pack_str(&args, "id", s->options.id);
	padi_link_call(s->padi, VERB_GET, &args, on_checked, s);
}

static bool is_final(const struct error *err)
{
	return err->kind == ERR_ATTACHED || err->kind == ERR_INCOMPATIBLE ||
	       starts_with(error_kind_name(err->kind), "host-");
}

static const char *connecting_text(const struct stream *s)
{
	if (s->state == STREAM_IDLE)
		return s->options.idle_text;
	return s->attached_once ? "reconnecting" : s->options.follows_switch ? "connecting" : NULL;
}

void stream_connect_failed(struct stream *s, const struct error *err)
{
	async_rpc_close(s->kaval);
	s->failures++;
	if (!s->give_up_ms || endpoint_is_network_down(endpoint_of(s), err))
		s->give_up_ms = clock_now_ms() + OUTAGE_MS;
	if (err->kind == ERR_LOOP) {
		error_set(&s->error, ERR_LOOP,
		          "this window is a kolu terminal, and `kolu attach` runs in terminal %.8s "
		          "too, "
		          "so showing it could make a loop. If none runs there, type `reset` in it",
		          s->options.id);
		s->state = STREAM_FAILED;
	} else if (s->reuses_connection && err->kind != ERR_UNANSWERED) {
		stream_connect_attach(s);
	} else if (endpoint_is_network_down(endpoint_of(s), err)) {
		if (err->kind != ERR_CLOSED)
			stream_set_wait_text(s, connecting_text(s));
		back_off(s);
	} else if (is_final(err) || clock_now_ms() >= s->give_up_ms) {
		s->error = *err;
		s->state = STREAM_FAILED;
	} else if (err->kind == ERR_CLOSED || err->kind == ERR_UNANSWERED) {
		back_off(s);
	} else {
		stream_connect_check(s);
	}
}

static int64_t attach_deadline_ms(const struct stream *s)
{
	if (s->state != STREAM_ATTACHING || !async_rpc_is_open(s->kaval))
		return INT64_MAX;
	return MAX(s->due_ms, s->kaval->opened_ms) +
	       MAX(ATTACH_MS, endpoint_min_timeout_ms(endpoint_of(s)));
}

/* Only daemons on this machine can be probed for the cause of a wait. */
static bool can_probe(const struct stream *s)
{
	return endpoint_of(s)->root.path && s->state != STREAM_IDLE;
}

static int64_t note_due_ms(const struct stream *s)
{
	if (can_probe(s))
		return s->hang_check.due_ms;
	if (s->wait_text || !connecting_text(s))
		return INT64_MAX;
	return s->outage_ms + (s->attached_once ? NOTICEABLE_MS : NOTICEABLE_SWITCH_MS);
}

void stream_connect_step(struct stream *s)
{
	int64_t now_ms = clock_now_ms();

	if (can_probe(s))
		stream_check_for_hang(s);
	else if (now_ms >= note_due_ms(s))
		stream_set_wait_text(s, connecting_text(s));
	if (s->state == STREAM_WAITING && now_ms >= s->due_ms)
		stream_connect_attach(s);
	else if (now_ms >= attach_deadline_ms(s))
		stream_connect_failed(s,
		                      &(struct error){ ERR_UNANSWERED, "kaval does not answer" });
}

int64_t stream_connect_due_ms(const struct stream *s)
{
	if (s->kaval->cause.kind)
		return 0;
	return MIN(note_due_ms(s), s->state == STREAM_WAITING ? s->due_ms : attach_deadline_ms(s));
}
