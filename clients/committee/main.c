/* kolu-committee: takes text and returns text. padi starts one for each errand.
 *
 * Descriptor 0 is a file with one MessagePack map, which the reply replaces: {goal, screen, prompt}
 * for a meeting, {page} to notify, or {} to see that it can start. Nothing that a terminal or a
 * server wrote is looked at before it has confined itself. A failure is a line on stderr, and
 * status 1. */
#include <stdio.h>
#include <sys/resource.h>
#include <unistd.h>

#include "clients/committee/confine.h"
#include "clients/committee/mask.h"
#include "clients/committee/meeting.h"
#include "clients/committee/post.h"
#include "proto/advice/setup.h"
#include "proto/lib/clock.h"
#include "proto/lib/fd.h"
#include "proto/lib/file.h"
#include "proto/wire/value.h"

enum { KEY_FILE_MAX = 4 * KIB, REQUEST_MAX = MIB, PAGE_MS = 10000 };

/* It goes into a header. *key borrows from *file. */
static int read_key(const char *path, struct buf *file, const char **key, struct error *err)
{
	int rc = *path ? file_read(path, KEY_FILE_MAX, file) : 0;
	char *text = buf_str(file);

	if (rc < 0)
		return FAIL(err, ERR_UNCONFIGURED, "cannot read the key_file %.800s: %s", path,
		            strerror(-rc));
	text += starts_with(text, "\ufeff") ? 3 : 0;
	text += strspn(text, " \t\r\n");
	char *end = text;
	while (*end > ' ' && *end < 0x7f)
		end++;
	if (end + strspn(end, " \t\r\n") != buf_str(file) + file->len || (*path && end == text))
		return FAIL(err, ERR_UNCONFIGURED,
		            "the key_file %.800s must hold the key and nothing else, as UTF-8",
		            path);
	*end = 0;
	*key = text;
	return 0;
}

static int page(const char *url, const char *message, const char *key, struct error *err)
{
	AUTO(freep) char *masked = mask_secrets(message, key);
	AUTO(buf_free) struct buf answer = { 0 };
	struct post post = { url, masked, .deadline_ms = clock_now_ms() + PAGE_MS };

	strv_add(&post.headers, "Content-Type: text/plain; charset=utf-8");
	strv_add(&post.headers, "Title: kolu needs a human");
	strv_add(&post.headers, "Priority: high");
	int status = post_send(&post, &answer, err);
	strv_free(&post.headers);
	return status >= 300 ? FAIL(err, ERR_NETWORK, "the page_url answers %d", status)
	                     : MIN(status, 0);
}

static int serve(value *request, const struct config_value *set, struct agenda agenda,
                 struct pack *out, struct error *err)
{
	AUTO(freep)
	char *goal = value_strdup(request, "goal"), *screen = value_strdup(request, "screen");
	AUTO(freep)
	char *prompt = value_strdup(request, "prompt"), *message = value_strdup(request, "page");

	if (message)
		return page(set[CONFIG_BRAIN_PAGE_URL].text, message, agenda.provider.key, err);
	if (!goal || !screen || !prompt)
		return 0;
	if (never_is_credential_prompt(prompt) || never_for_screen(agenda.never, screen))
		return FAIL(err, ERR_NEVER_SEND, "the committee does not read this screen");
	agenda.goal = goal;
	agenda.screen = screen;
	agenda.prompt = prompt;
	meeting_hold(&agenda, out);
	return 0;
}

static int run(struct error *err)
{
	AUTO(msgpack_unpacked_destroy) msgpack_unpacked request = { 0 };
	AUTO(buf_free) struct buf key_file = { 0 }, input = { 0 };
	AUTO(config_free) struct config config = { 0 };
	AUTO(pack_free) struct pack out = { 0 };
	AUTO(never_free) struct never *never = advice_setup(&config, err);
	if (!never)
		return -1;
	const struct config_value *set = config.values;
	struct agenda agenda = {
		.provider = { .is_openai = streq(set[CONFIG_COMMITTEE_API].text, "openai"),
		              .url = set[CONFIG_COMMITTEE_URL].text,
		              .timeout_ms = set[CONFIG_COMMITTEE_TIMEOUT_MS].number,
		              .max_tokens = set[CONFIG_COMMITTEE_MAX_TOKENS].number },
		.lens_model = set[CONFIG_COMMITTEE_LENS_MODEL].text,
		.arbiter_model = set[CONFIG_COMMITTEE_ARBITER_MODEL].text,
		.never = never,
	};

	if (read_key(set[CONFIG_COMMITTEE_KEY_FILE].text, &key_file, &agenda.provider.key, err) < 0)
		return -1;
	if (!*agenda.provider.key && !*agenda.provider.url)
		return FAIL(
		        err, ERR_UNCONFIGURED,
		        "[committee] needs a key_file, or the url of a server that takes no key");
	post_init();
	int hides_files = confine(err);
	if (hides_files < 0)
		return -1;
	if (lseek(STDIN_FILENO, 0, SEEK_SET) < 0 ||
	    fd_read_all(STDIN_FILENO, REQUEST_MAX, &input) < 0 ||
	    !value_unpack(buf_bytes(&input), &request))
		return FAIL(err, ERR_USAGE,
		            "this is the program behind `kolu brain`; see `kolu brain --help`");
	pack_bool(&out, "landlock", hides_files);
	if (serve(&request.data, set, agenda, &out, err) < 0)
		return -1;
	if (ftruncate(STDIN_FILENO, 0) < 0 || lseek(STDIN_FILENO, 0, SEEK_SET) < 0 ||
	    fd_write_all(STDIN_FILENO, pack_finish(&out)) < 0)
		return FAIL_SYSTEM(err, "cannot reply");
	return 0;
}

int main(void)
{
	struct error err;

	setrlimit(RLIMIT_CORE, &(struct rlimit){ 0, 0 }); /* a core would hold the key */
	setrlimit(RLIMIT_FSIZE, &(struct rlimit){ REQUEST_MAX, REQUEST_MAX });
	int rc = run(&err);
	if (rc < 0)
		fputs(err.message, stderr);
	_exit(rc < 0); /* what libraries do at exit is no longer allowed */
}
