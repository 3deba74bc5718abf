#include "padi/git/path_listing.h"

void path_listing_free(struct path_listing *listing)
{
	buf_free(&listing->text);
	free(listing->entries);
	*listing = (struct path_listing){ 0 };
}

/* A line is "MODE ID STAGE\tPATH" in an index, and "MODE TYPE ID [SIZE]\tPATH" in a commit. */
static void parse_line(char *line, bool is_commit, struct path_listing *out)
{
	struct listed_path entry = { .size = -1 };
	char *tab = strchr(line, '\t'), *rest;

	if (!tab)
		return;
	*tab = 0;
	entry.path = tab + 1;
	entry.mode = (uint32_t)strtoul(line, &rest, 8);
	if (is_commit)
		strtok_r(NULL, " ", &rest);
	entry.id = strtok_r(NULL, " ", &rest);
	if (!entry.id)
		return;
	if (is_commit) {
		char *end;
		long long size = strtoll(rest, &end, 10);

		entry.size = end != rest && size <= INT32_MAX ? (int32_t)size : -1;
	}
	out->entries = xgrow(out->entries, out->count, sizeof entry);
	out->entries[out->count++] = entry;
}

static int read_listing(struct safe_view *view, const char *const *words, struct path_listing *out,
                        struct error *err)
{
	struct safe_view_options options = { .output_max = PATH_LISTING_MAX };

	if (safe_view_read(view, &options, words, &out->text, err))
		return -1;
	char *line = buf_str(&out->text), *end = line + out->text.len;
	for (size_t len; line < end; line += len + 1) {
		len = strlen(line);
		parse_line(line, streq(*words, "ls-tree"), out);
	}
	return 0;
}

int path_listing_of_index(struct safe_view *view, struct path_listing *out, struct error *err)
{
	return read_listing(view, WORDS("ls-files", "--stage", "-z"), out, err);
}

int path_listing_of_commit(struct safe_view *view, const char *commit, bool with_sizes,
                           struct path_listing *out, struct error *err)
{
	return read_listing(view, WORDS("ls-tree", with_sizes ? "-rlz" : "-rz", commit), out, err);
}

/* The first entry that does not sort before path, or NULL. */
static const struct listed_path *lower_bound(const struct path_listing *listing, const char *path)
{
	size_t low = 0, high = listing->count;

	while (low < high) {
		size_t middle = low + (high - low) / 2;

		if (strcmp(listing->entries[middle].path, path) < 0)
			low = middle + 1;
		else
			high = middle;
	}
	return low < listing->count ? &listing->entries[low] : NULL;
}

const struct listed_path *path_listing_find(const struct path_listing *listing, const char *path)
{
	const struct listed_path *entry = lower_bound(listing, path);

	return entry && streq(entry->path, path) ? entry : NULL;
}

bool path_listing_has_folder(const struct path_listing *listing, const char *path)
{
	AUTO(freep) char *prefix = xasprintf("%s/", path);
	const struct listed_path *entry = lower_bound(listing, prefix);

	return entry && starts_with(entry->path, prefix);
}

void path_listing_compare(const struct path_listing *a, const struct path_listing *b,
                          struct strv *out)
{
	size_t i = 0, j = 0;

	while (i < a->count && j < b->count) {
		const struct listed_path *x = &a->entries[i], *y = &b->entries[j];
		int order = strcmp(x->path, y->path);

		if (order || x->mode != y->mode || !streq(x->id, y->id))
			strv_add(out, order < 0 ? x->path : y->path);
		i += order <= 0;
		j += order >= 0;
	}
	for (; i < a->count; i++)
		strv_add(out, a->entries[i].path);
	for (; j < b->count; j++)
		strv_add(out, b->entries[j].path);
}
