#include "padi/brain/committee.h"

#include <unistd.h>

#include "proto/endpoint/child.h"
#include "proto/endpoint/launch.h"
#include "proto/lib/fd.h"
#include "proto/wire/message.h"

enum { SLACK_MS = 15000, REPLY_MAX = 256 * KIB, REPLY_VALUES_MAX = 1000, TOKENS_MAX = 100000000 };

/* The committee gets only these variables, as any other may hold a secret. */
static const char *const PASSED[] = {
	"HOME",       "XDG_CONFIG_HOME", "KOLU_CONFIG",   "SSL_CERT_FILE",
	"http_proxy", "https_proxy",     "HTTPS_PROXY",   "no_proxy",
	"NO_PROXY",   "ASAN_OPTIONS",    "UBSAN_OPTIONS", NULL,
};

/* The map borrows from the bytes. */
struct committee_reply {
	struct buf bytes;
	msgpack_unpacked map;
};

static void reply_free(struct committee_reply *r)
{
	msgpack_unpacked_destroy(&r->map);
	buf_free(&r->bytes);
}

static int run(const char *name, const struct child_request *request, struct error *err)
{
	AUTO(child_result_free) struct child_result result = { 0 };
	int rc = child_run(request, &result);

	if (rc < 0)
		return FAIL(err, ERR_COMMITTEE, "%s failed: %s", name, strerror(-rc));
	if (result.status && !result.err.len)
		return FAIL(err, ERR_COMMITTEE, "%s ended with status %d", name, result.status);
	return result.status ? FAIL(err, ERR_COMMITTEE, "%.900s", buf_str(&result.err)) : 0;
}

static int exchange(const struct config *config, struct pack *request,
                    struct committee_reply *reply, struct error *err)
{
	AUTO(freep) char *program = xasprintf("%s/kolu-committee", launch_directory());
	AUTO(closep) int fd = fd_from_bytes("committee", pack_finish(request));
	AUTO(strv_free) struct strv env = { 0 };
	struct scan scan = { .max_bytes = REPLY_MAX, .max_values = REPLY_VALUES_MAX };
	size_t len;

	if (fd < 0)
		return FAIL(err, ERR_SYSTEM, "cannot start the committee: %s", strerror(-fd));
	strv_add(&env, "LC_ALL=C");
	for (char **variable = environ; *variable; variable++)
		if (env_matches(*variable, PASSED))
			strv_add(&env, *variable);
	struct child_request child = {
		.argv = WORDS(program),
		.env = &env,
		.input = &fd,
		.timeout_ms = 2 * config->values[CONFIG_COMMITTEE_TIMEOUT_MS].number + SLACK_MS,
		.output_max = KIB,
		.ends_with_us = true,
	};
	if (run(program, &child, err) < 0)
		return -1;
	if (lseek(fd, 0, SEEK_SET) < 0 || fd_read_all(fd, REPLY_MAX, &reply->bytes) < 0 ||
	    scan_next(&scan, buf_bytes(&reply->bytes), &len) < 0 ||
	    msgpack_unpack_next(&reply->map, (const char *)reply->bytes.ptr, len, NULL) <= 0)
		return FAIL(err, ERR_COMMITTEE, "the committee's reply cannot be read");
	return 0;
}

int committee_check(const struct config *config, struct error *err)
{
	AUTO(pack_free) struct pack request = { 0 };
	AUTO(reply_free) struct committee_reply reply = { 0 };

	if (exchange(config, &request, &reply, err) < 0)
		return -1;
	return value_bool(&reply.map.data, "landlock");
}

int committee_ask(const struct config *config, const char *goal, const struct screen_sample *sample,
                  struct decision *d, struct error *err)
{
	AUTO(pack_free) struct pack request = { 0 };
	AUTO(reply_free) struct committee_reply reply = { 0 };

	pack_str(&request, "goal", goal);
	pack_str(&request, "screen", sample->screen);
	pack_str(&request, "prompt", sample->prompt);
	if (exchange(config, &request, &reply, err) < 0)
		return -1;
	for (enum role role = 0; role < ROLES; role++) {
		value *given = value_get(&reply.map.data, role_names[role]);

		d->answers[role] = value_get(given, "text")
		                           ? answer_parse(value_bytes(given, "text"))
		                           : answer_missing(value_bytes(given, "error"));
		d->answers[role].is_stopped = value_bool(given, "stopped");
	}
	return (int)MIN(MAX(value_int(&reply.map.data, "tokens", 0), 0), TOKENS_MAX);
}

/* The message goes to standard input, so the shell never parses it. */
static int alert_by_command(const char *command, const char *message, struct error *err)
{
	AUTO(closep) int input = fd_from_bytes("page", bytes_of(message));
	struct child_request request = {
		.argv = WORDS("/bin/sh", "-c", command),
		.input = &input,
		.timeout_ms = SLACK_MS,
		.output_max = MIB,
	};

	return run("the page_command", &request, err);
}

int committee_alert(const struct config *config, const char *message, struct error *err)
{
	const char *command = config->values[CONFIG_BRAIN_PAGE_COMMAND].text;
	const char *url = config->values[CONFIG_BRAIN_PAGE_URL].text;
	AUTO(pack_free) struct pack request = { 0 };
	AUTO(reply_free) struct committee_reply reply = { 0 };

	pack_str(&request, "page", message);
	int by_url = *url ? exchange(config, &request, &reply, err) : 0;
	int by_command = *command ? alert_by_command(command, message, err) : 0;
	return by_url < 0 || by_command < 0 ? -1 : !!*url + !!*command;
}
