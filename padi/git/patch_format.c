#include "padi/git/patch_format.h"

#include "padi/git/porcelain.h"
#include "proto/lib/fd.h"

static void add_to_commit(struct buf *stream, const char *path, const struct file_version *version)
{
	if (version->mode == MODE_ABSENT)
		return;
	buf_printf(stream, "M %o inline \"", (unsigned)version->mode);
	for (const uint8_t *c = (const uint8_t *)path; *c; c++)
		if (*c < ' ' || *c == '"' || *c == '\\')
			buf_printf(stream, "\\%03o", *c);
		else
			buf_byte(stream, *c);
	buf_printf(stream, "\"\ndata %zu\n", version->content.len);
	buf_add(stream, buf_bytes(&version->content).ptr, version->content.len);
	buf_byte(stream, '\n');
}

/* Returns a descriptor with input for `git fast-import`, which makes the branches old and new. */
static int open_import_stream(const struct patch_files *files)
{
	AUTO(buf_free) struct buf stream = { 0 };

	for (int is_new = 0; is_new < 2; is_new++) {
		buf_printf(&stream, "commit refs/heads/%s\ncommitter kolu <> 0 +0000\ndata 0\n",
		           is_new ? "new" : "old");
		for (size_t i = 0; i < files->count; i++) {
			const struct patch_file *file = &files->items[i];

			if (file->state == PATCH_INCLUDED)
				add_to_commit(&stream, file->path,
				              is_new ? &file->new : &file->old);
		}
	}
	return fd_from_bytes("import", buf_bytes(&stream));
}

static void scratch_environment(struct safe_view *view, struct strv *env)
{
	const char *hash = safe_view_setting(view, "extensions.objectformat");

	for (size_t i = 0; i < view->env.count; i++)
		if (!env_matches(view->env.items[i], WORDS("GIT_*", "XDG_CONFIG_HOME")))
			strv_add(env, view->env.items[i]);
	strv_take(env, xasprintf("GIT_DIR=%s/patch", view->folder));
	env_set(env, "HOME", view->folder);
	env_set(env, "GIT_CONFIG_NOSYSTEM", "1");
	env_set(env, "GIT_ATTR_NOSYSTEM", "1");
	/* `git apply` checks a binary patch's ids with the hash of the repository that it runs in.
	 */
	env_set(env, "GIT_DEFAULT_HASH", hash ? hash : "sha1");
}

/* `git apply` 2.39 cannot parse the header "diff --git a/PATH b/PATH" if the name of
 * a folder ends in a space, unless the paths are quoted. */
static void add_patch_line(struct buf *patch, struct bytes line)
{
	static const char HEADER[] = "diff --git ";

	if (!bytes_start_with(line, "diff --git a/") || !memmem(line.ptr, line.len, " /", 2)) {
		buf_add(patch, line.ptr, line.len);
		return;
	}
	const char *paths = (const char *)line.ptr + strlen(HEADER);
	int len = (int)(line.len - strlen(HEADER) - strlen(" \n")) / 2;
	buf_printf(patch, "%s\"%.*s\" \"%.*s\"\n", HEADER, len, paths, len, paths + len + 1);
}

/* The output is "ADDED\tREMOVED\tPATH\0" for each file, another NUL, and the patch. */
static void parse_diff(struct bytes output, struct tree_diff *out)
{
	for (const char *line; (line = porcelain_field(&output)) && *line;) {
		const char *removed = strchr(line, '\t');
		const char *path = removed ? strchr(removed + 1, '\t') : NULL;
		bool is_binary = *line == '-';

		if (!path)
			continue;
		out->files = xgrow(out->files, out->count, sizeof *out->files);
		out->files[out->count++] = (struct changed_file){
			.path = xstrdup(path + 1),
			.added = is_binary ? -1 : strtoll(line, NULL, 10),
			.removed = is_binary ? -1 : strtoll(removed, NULL, 10),
		};
	}
	while (output.len)
		add_patch_line(&out->patch, bytes_take_line(&output));
}

static bool includes_any(const struct patch_files *files)
{
	for (size_t i = 0; i < files->count; i++)
		if (files->items[i].state == PATCH_INCLUDED)
			return true;
	return false;
}

int patch_format(struct safe_view *view, const struct patch_files *files, struct tree_diff *out,
                 struct error *err)
{
	AUTO(strv_free) struct strv env = { 0 };
	AUTO(buf_free) struct buf output = { 0 };

	if (!includes_any(files))
		return 0;
	if (safe_view_open(view, err) < 0)
		return -1;
	AUTO(closep) int stream = open_import_stream(files);
	if (stream < 0)
		return FAIL_SYSTEM(err, "cannot make a patch for %s", view->directory);
	scratch_environment(view, &env);

	struct child_request request = { .directory = view->folder,
		                         .env = &env,
		                         .output_max = PATCH_MAX };
	struct child_request import = request;
	import.input = &stream;
	if (git_run_raw(&request, NULL, WORDS("init", "--quiet", "--bare", "--template="), NULL,
	                err) ||
	    git_run_raw(&import,
	                WORDS("-c", "core.compression=0", "-c", "core.fsync=none", "-c",
	                      "core.ignorecase=false", "-c", "fastimport.unpackLimit=0"),
	                WORDS("fast-import", "--quiet", "--force", "--depth=0"), NULL, err) ||
	    git_run_raw(&request, NULL,
	                WORDS("diff-tree", "-r", "-z", "--numstat", "--patch", "--binary",
	                      "--no-renames", "old", "new", "--"),
	                &output, err))
		return -1;
	parse_diff(buf_bytes(&output), out);
	return 0;
}
