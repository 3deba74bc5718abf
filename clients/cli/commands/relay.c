/* `kolu relay`, which ssh runs on a host. It dispatches the requests that clients/cli/relay/relay.h
 * describes, and two for bundles: "pack" writes one, and "settle" installs one that was uploaded.
 */
#include "clients/cli/relay/relay.h"
#include "clients/common/output.h"
#include "clients/remote/bundle/bundle.h"
#include "clients/remote/greeting.h"
#include "proto/lib/file.h"

static int write_bundle(const char *folder, struct error *err)
{
	AUTO(freep) char *name = bundle_file_name(bundle_machine());
	AUTO(freep) char *path = xasprintf("%s/%s", folder, name);
	AUTO(buf_free) struct buf archive = { 0 };

	if (bundle_pack(&archive, err) < 0)
		return -1;
	int rc = file_replace(path, buf_bytes(&archive));
	if (rc < 0)
		return FAIL(err, ERR_SYSTEM, "cannot write %.800s: %s", path, strerror(-rc));
	output_line(bytes_of(path));
	return 0;
}

static int serve(const char *request, char *const *words, size_t count, struct error *err)
{
	if (streq(request, "dial") && count >= 2)
		return relay_dial(words[0], words[1], count > 2 && streq(words[2], "window"), err);
	if (streq(request, "caller") && count <= 1)
		return relay_caller(words[0], err);
	if (streq(request, "here"))
		return relay_here(err);
	if (streq(request, "verb"))
		return relay_verb(words, err);
	if (streq(request, "program"))
		return relay_program(words, err);
	return FAIL(err, ERR_INCOMPATIBLE, "its kolu does not know the request '%.40s'; update it",
	            request);
}

static int run(struct invocation *in, struct error *err)
{
	const char *request = in->words.items[0];
	char *const *words = in->words.items + 1;
	size_t count = in->words.count - 1;

	if (streq(request, "pack"))
		return write_bundle(count ? words[0] : ".", err);
	if (streq(request, "settle") && count == 1)
		return bundle_install(words[0], err);
	bundle_mark_used();
	/* Any other status would make find.sh try another kolu. */
	if (serve(request, words, count, err) < 0)
		greeting_send(err);
	return 0;
}

COMMAND(relay, GROUP_REMOTE, 30) = {
	.words = { "REQUEST [WORD...]", .min = 1, .max = WORDS_ANY, .end_flags = true },
	.summary = "Be the far end of --host",
	.details = "ssh runs this for you. Only `pack [DIR]` is for people: it writes the bundle "
	           "that\n"
	           "--host would copy, and prints its path.",
	.example = "kolu relay pack /tmp",
	.run = run,
};
