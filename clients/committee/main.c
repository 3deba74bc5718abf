/* kolu-committee: does the brain's network requests in a sandbox. padi starts it for each request.
 *
 * Standard input is a memfd that holds the request, a MessagePack map. The reply replaces it there.
 *
 *   {}                      Only check that the program can start. The reply is {landlock}.
 *   {page}                  Page a person: POST that text to page_url. The reply is {landlock}.
 *   {goal, screen, prompt}  Ask the models. The reply also has `tokens`, and under each role's name
 *                           {text, stopped} or {error, stopped}. padi parses the texts itself.
 *
 * The program loads the config, the API key and the never-send list, and confines itself, before it
 * reads anything that a terminal or a server wrote. On failure it prints why, and exits with 1. */
#include <stdio.h>
#include <sys/resource.h>
#include <unistd.h>

#include "clients/committee/confine.h"
#include "clients/committee/http_post.h"
#include "clients/committee/mask.h"
#include "clients/committee/roles.h"
#include "proto/advice/brain_config.h"
#include "proto/lib/fd.h"
#include "proto/lib/file.h"

enum { KEY_FILE_MAX = 4 * KIB, REQUEST_MAX = MIB, ALERT_MS = 10000 };

/* The key goes into an HTTP header, so it must be one printable word. *key borrows from *file. */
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

static int post_alert(const char *url, const char *message, const char *key, struct error *err)
{
	AUTO(freep) char *masked = mask_secrets(message, key);
	AUTO(buf_free) struct buf response = { 0 };
	const char *const headers[] = { "Content-Type: text/plain; charset=utf-8",
		                        "Title: kolu needs a human", "Priority: high", NULL };
	int status = http_post(url, headers, masked, ALERT_MS, &response, err);

	return status >= 300 ? FAIL(err, ERR_NETWORK, "the page_url answers %d", status)
	                     : MIN(status, 0);
}

static int run(struct error *err)
{
	AUTO(msgpack_unpacked_destroy) msgpack_unpacked request = { 0 };
	AUTO(buf_free) struct buf key_file = { 0 }, input = { 0 };
	AUTO(config_free) struct config config = { 0 };
	AUTO(pack_free) struct pack out = { 0 };
	AUTO(never_send_free) struct never_send *list = brain_config_load(&config, err);
	if (!list)
		return -1;
	const struct config_value *set = config.values;
	struct provider provider = {
		.is_openai = streq(set[CONFIG_COMMITTEE_API].text, "openai"),
		.url = set[CONFIG_COMMITTEE_URL].text,
		.lens_model = set[CONFIG_COMMITTEE_LENS_MODEL].text,
		.arbiter_model = set[CONFIG_COMMITTEE_ARBITER_MODEL].text,
		.timeout_ms = set[CONFIG_COMMITTEE_TIMEOUT_MS].number,
		.max_tokens = set[CONFIG_COMMITTEE_MAX_TOKENS].number,
	};

	if (read_key(set[CONFIG_COMMITTEE_KEY_FILE].text, &key_file, &provider.key, err) < 0)
		return -1;
	if (!*provider.key && !*provider.url)
		return FAIL(
		        err, ERR_UNCONFIGURED,
		        "[committee] needs a key_file, or the url of a server that takes no key");
	http_post_init();
	int has_landlock = confine(err);
	if (has_landlock < 0)
		return -1;
	if (lseek(STDIN_FILENO, 0, SEEK_SET) < 0 ||
	    fd_read_all(STDIN_FILENO, REQUEST_MAX, &input) < 0 ||
	    !value_unpack(buf_bytes(&input), &request))
		return FAIL(err, ERR_USAGE,
		            "this is the program behind `kolu brain`; see `kolu brain --help`");
	AUTO(freep) char *alert = value_strdup(&request.data, "page");

	pack_bool(&out, "landlock", has_landlock);
	if ((alert ? post_alert(set[CONFIG_BRAIN_PAGE_URL].text, alert, provider.key, err)
	           : roles_ask(&provider, list, &request.data, &out, err)) < 0)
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
	_exit(rc < 0); /* the sandbox may refuse what the libraries' exit handlers do */
}
