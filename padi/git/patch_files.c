#include "padi/git/patch_files.h"

#include "padi/git/patch_format.h"

enum { FILES_MAX = 20000, BLOB_HEADER_MAX = 128 };

/* How much content is compared, counting both versions. A patch may be far smaller than that, or
 * twice as large. So each limit is tried in turn until the patch fits. */
static const int64_t CONTENT_LIMITS[] = { 64L * MIB, 20L * MIB, 4L * MIB };

void tree_diff_free(struct tree_diff *d)
{
	for (size_t i = 0; i < d->count; i++)
		free(d->files[i].path);
	free(d->files);
	buf_free(&d->patch);
	strv_free(&d->skipped);
	*d = (struct tree_diff){ 0 };
}

void patch_files_free(struct patch_files *files)
{
	for (size_t i = 0; i < files->count; i++) {
		free(files->items[i].path);
		buf_free(&files->items[i].old.content);
		buf_free(&files->items[i].new.content);
	}
	free(files->items);
	*files = (struct patch_files){ 0 };
}

struct patch_file *patch_files_add(struct patch_files *files, const char *path)
{
	files->items = xgrow(files->items, files->count, sizeof *files->items);
	files->items[files->count] = (struct patch_file){ .path = xstrdup(path) };
	return &files->items[files->count++];
}

int patch_files_check_count(size_t count, struct error *err)
{
	if (count <= FILES_MAX)
		return 0;
	return FAIL(err, ERR_TOO_LARGE,
	            "%zu files have changed, and a patch has at most %d; add those that are "
	            "generated to .gitignore",
	            count, FILES_MAX);
}

/* The versions are numbered, two to a file. Returns NULL unless that one is a blob that is needed.
 */
static struct file_version *blob_at(struct patch_files *files, size_t n)
{
	struct patch_file *file = &files->items[n / 2];
	struct file_version *version = n % 2 ? &file->new : &file->old;
	bool is_blob =
	        version->mode != MODE_ABSENT && version->mode != MODE_OPAQUE && !version->is_local;

	return is_blob && file->state == PATCH_INCLUDED ? version : NULL;
}

/* Take "ID blob SIZE\n" off the output of `git cat-file`. Returns -1 for any other line. */
static int64_t take_blob_size(struct bytes *in)
{
	struct bytes taken = bytes_take_line(in);
	AUTO(freep) char *line = xstrndup((const char *)taken.ptr, taken.len);
	const char *size = text_after(strchr(line, ' '), " blob ");

	return size ? strtoll(size, NULL, 10) : -1;
}

static int ask_for_blobs(struct safe_view *view, struct patch_files *files, const char *option,
                         struct buf *out, struct error *err)
{
	AUTO(buf_free) struct buf ids = { 0 };
	struct safe_view_options options = { .raw_input = &ids };

	for (size_t n = 0; n < 2 * files->count; n++) {
		const struct file_version *version = blob_at(files, n);

		if (version)
			buf_printf(&ids, "%s\n", version->id);
	}
	options.output_max = (size_t)CONTENT_LIMITS[0] + 2 * files->count * BLOB_HEADER_MAX;
	return ids.len && safe_view_read(view, &options, WORDS("cat-file", option), out, err) ? -1
	                                                                                      : 0;
}

int patch_files_measure(struct safe_view *view, struct patch_files *files, struct error *err)
{
	AUTO(buf_free) struct buf output = { 0 };

	if (ask_for_blobs(view, files, "--batch-check", &output, err) < 0)
		return -1;
	struct bytes rest = buf_bytes(&output);
	for (size_t n = 0; n < 2 * files->count; n++) {
		struct file_version *version = blob_at(files, n);

		if (version)
			version->size = take_blob_size(&rest);
	}
	return 0;
}

static int load_blobs(struct safe_view *view, struct patch_files *files, struct error *err)
{
	AUTO(buf_free) struct buf output = { 0 };

	if (ask_for_blobs(view, files, "--batch", &output, err) < 0)
		return -1;
	struct bytes rest = buf_bytes(&output);
	for (size_t n = 0; n < 2 * files->count; n++) {
		struct file_version *version = blob_at(files, n);

		if (!version)
			continue;
		if (take_blob_size(&rest) != version->size || (size_t)version->size >= rest.len)
			return FAIL(err, ERR_GIT_FAILED,
			            "the repository has just lost the blob of %s",
			            files->items[n / 2].path);
		buf_add(&version->content, rest.ptr, (size_t)version->size);
		rest = bytes_skip(rest, (size_t)version->size + 1);
		if (version->is_crlf)
			crlf_add(&version->content);
	}
	return 0;
}

static void load_local_versions(struct patch_file *file, patch_load_fn *load, void *context)
{
	if ((file->old.is_local && !load(context, file, &file->old)) ||
	    (file->new.is_local && !load(context, file, &file->new)))
		file->state = PATCH_SKIPPED;
	else if (file->old.mode == file->new.mode &&
	         bytes_equal(buf_bytes(&file->old.content), buf_bytes(&file->new.content)))
		file->state = PATCH_OMITTED;
}

static bool is_available(const struct file_version *version)
{
	return version->mode != MODE_OPAQUE && version->size >= 0 &&
	       version->size <= WORKTREE_FILE_MAX;
}

static int compare_sizes(const void *left, const void *right)
{
	const struct patch_file *a = left, *b = right;
	int64_t difference = a->old.size + a->new.size - b->old.size - b->new.size;

	return difference < 0 ? -1 : difference > 0 ? 1 : strcmp(a->path, b->path);
}

/* The files are sorted by size, so the largest are skipped. */
static void skip_beyond(struct patch_files *files, int64_t limit)
{
	for (size_t i = 0; i < files->count; i++) {
		struct patch_file *file = &files->items[i];

		if (file->state != PATCH_INCLUDED)
			continue;
		if (!is_available(&file->old) || !is_available(&file->new) ||
		    (limit -= file->old.size + file->new.size) < 0)
			file->state = PATCH_SKIPPED;
	}
}

static bool is_below_any(const char *path, const struct strv *sorted)
{
	AUTO(freep) char *folder = xstrdup(path);

	for (char *slash; (slash = strrchr(folder, '/'));) {
		*slash = 0;
		if (strv_has_sorted(sorted, folder))
			return true;
	}
	return false;
}

/* The patch leaves a skipped path as it was. So it can change nothing below one, nor put a file in
 * place of a folder that holds one. */
static void skip_conflicts(struct patch_files *files)
{
	AUTO(strv_free) struct strv skipped = { 0 }, parents = { 0 };

	for (size_t i = 0; i < files->count; i++) {
		const char *path = files->items[i].path;

		if (files->items[i].state != PATCH_SKIPPED)
			continue;
		strv_add(&skipped, path);
		for (const char *slash = path; (slash = strchr(slash, '/')); slash++)
			strv_take(&parents, xstrndup(path, (size_t)(slash - path)));
	}
	strv_sort(&skipped);
	strv_sort(&parents);
	for (size_t i = 0; skipped.count && i < files->count; i++) {
		struct patch_file *file = &files->items[i];

		if (is_below_any(file->path, &skipped))
			file->state = PATCH_OMITTED;
		else if (file->state == PATCH_INCLUDED &&
		         file->new.mode != MODE_ABSENT &&strv_has_sorted(&parents, file->path))
			file->state = PATCH_SKIPPED;
	}
}

static int format_what_fits(struct safe_view *view, struct patch_files *files,
                            struct tree_diff *out, struct error *err)
{
	for (size_t i = 0; i < COUNT(CONTENT_LIMITS); i++) {
		skip_beyond(files, CONTENT_LIMITS[i]);
		skip_conflicts(files);
		if (patch_format(view, files, out, err) == 0)
			return 0;
		if (err->kind != ERR_TOO_LARGE)
			break;
	}
	return -1;
}

int patch_files_diff(struct safe_view *view, struct patch_files *files, patch_load_fn *load,
                     void *context, struct tree_diff *out, struct error *err)
{
	if (!files->count)
		return 0;
	qsort(files->items, files->count, sizeof *files->items, compare_sizes);
	skip_beyond(files, CONTENT_LIMITS[0]);
	if (load_blobs(view, files, err) < 0)
		return -1;
	for (size_t i = 0; i < files->count; i++)
		if (files->items[i].state == PATCH_INCLUDED)
			load_local_versions(&files->items[i], load, context);
	if (format_what_fits(view, files, out, err) < 0)
		return -1;
	for (size_t i = 0; i < files->count; i++)
		if (files->items[i].state == PATCH_SKIPPED)
			strv_add(&out->skipped, files->items[i].path);
	strv_sort(&out->skipped);
	return 0;
}
