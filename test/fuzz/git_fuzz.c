/* Any bytes, as what git or gh has printed, as a URL, and as a name or a path from a user. */
#include "padi/git/allowlist.h"
#include "padi/git/files.h"
#include "padi/git/gh.h"
#include "padi/git/index_entry.h"
#include "padi/git/patch.h"
#include "padi/git/porcelain.h"
#include "padi/git/remote.h"
#include "padi/git/tracked.h"
#include "proto/verbs/worktree_name.h"

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size);

static void as_git_output(struct bytes in)
{
	AUTO(tracked_free) struct tracked tracked = { 0 };
	AUTO(pack_free) struct pack out = { 0 };
	AUTO(buf_free) struct buf diff = { 0 };
	struct status_line line;
	struct index_entry entry;

	for (struct bytes rest = in; porcelain_status(&rest, &line) > 0;)
		tracked_add(&tracked, line.path, line.old_path);
	for (struct bytes rest = in; index_entry_take(&rest, &entry);)
		tracked_add(&tracked, entry.path, entry.is_submodule);
	tracked_finish(&tracked);
	for (struct bytes rest = in; porcelain_diff(&rest, &line) > 0;)
		free(tracked_unit(&tracked, line.path));
	patch_describe(in, "old", "new", &out);
	patch_from_nothing(in, &diff);
	patch_describe(buf_bytes(&diff), "old", "new", &out);
}

static void as_config_listing(struct bytes in)
{
	AUTO(strv_free) struct strv dropped = { 0 };
	AUTO(buf_free) struct buf file = { 0 };
	struct error err;

	allowlist_apply(in, &file, &dropped, &err);
}

static void as_gh_output(struct bytes in, const char *text)
{
	for (int status = 0; status < 2; status++) {
		AUTO(pull_request_free) struct pull_request p = gh_interpret(status, in, text);
		AUTO(pack_free) struct pack out = { 0 };

		pull_request_describe(&p, &out);
	}
}

static bool climbs(const char *path)
{
	AUTO(freep) char *framed = xasprintf("/%s/", path);

	return strstr(framed, "/../") || strstr(framed, "//") || strstr(framed, "/.git/");
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
	AUTO(freep) char *text = xstrndup((const char *)data, size);
	struct error err;
	AUTO(freep) char *path = files_relative("/top", text, &err);
	AUTO(freep) char *url = remote_redact(text);

	as_git_output((struct bytes){ data, size });
	as_config_listing((struct bytes){ data, size });
	as_gh_output((struct bytes){ data, size }, text);
	if ((path && climbs(path)) || (worktree_name_check(text, &err) == 0 && climbs(text)) ||
	    strlen(url) > strlen(text))
		abort();
	return 0;
}
