/* Any bytes, as what git or gh has printed, as a URL, and as a name or a path from a user. */
#include "padi/git/config_allowlist.h"
#include "padi/git/confined_file.h"
#include "padi/git/porcelain.h"
#include "padi/git/pull_request.h"
#include "padi/git/remote_url.h"
#include "padi/git/tool_diff.h"
#include "padi/git/tracked_folders.h"
#include "proto/verbs/worktree_name.h"

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size);

static void as_git_output(struct bytes in)
{
	AUTO(tracked_folders_free) struct tracked_folders tracked = { 0 };
	AUTO(pack_free) struct pack out = { 0 };
	AUTO(buf_free) struct buf diff = { 0 };
	struct status_line line;

	tracked_folders_parse(in, &tracked);
	for (struct bytes rest = in; porcelain_status(&rest, &line) > 0;)
		free(porcelain_submodule_section(in, line.path));
	for (struct bytes rest = in; porcelain_diff(&rest, &line) > 0;)
		free(tracked_folders_status_path(&tracked, line.path));
	tool_diff_pack_patch(in, "old", "new", &out);
	tool_diff_new_file_patch(in, &diff);
	tool_diff_pack_patch(buf_bytes(&diff), "old", "new", &out);
}

static void as_config_listing(struct bytes in)
{
	AUTO(strv_free) struct strv dropped = { 0 };
	AUTO(buf_free) struct buf file = { 0 };
	struct error err;

	config_allowlist_apply(in, &file, &dropped, &err);
}

static void as_gh_output(struct bytes in, const char *text)
{
	AUTO(json_decrefp)
	json_t *root = json_loadb((const char *)in.ptr, in.len, JSON_ALLOW_NUL, NULL);
	AUTO(pull_request_free) struct pull_request parsed = pull_request_from_json(root);
	AUTO(pull_request_free) struct pull_request failed = pull_request_from_failure(1, text);
	AUTO(pack_free) struct pack out = { 0 };

	pr_checks_need_events(json_object_get(root, "statusCheckRollup"));
	pull_request_describe(&parsed, &out);
	pull_request_describe(&failed, &out);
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
	AUTO(freep) char *path = confined_file_path("/top", text, &err);
	AUTO(freep) char *url = remote_url_redact(text);

	as_git_output((struct bytes){ data, size });
	as_config_listing((struct bytes){ data, size });
	as_gh_output((struct bytes){ data, size }, text);
	if ((path && climbs(path)) || (worktree_name_check(text, &err) == 0 && climbs(text)) ||
	    strlen(url) > strlen(text))
		abort();
	return 0;
}
