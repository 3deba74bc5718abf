#include "padi/turns/turn_log.h"

#include <errno.h>
#include <inttypes.h>
#include <sys/stat.h>
#include <unistd.h>

#include "padi/db/turn_files.h"
#include "padi/turns/stored.h"
#include "proto/config/config.h"
#include "proto/lib/file.h"

#define TURN_SUFFIX ".turn"
#define DIFF_SUFFIX ".diff"

static char *file_name(int64_t number, const char *suffix)
{
	return xasprintf("%" PRId64 "%s", number, suffix);
}

static int compare_numbers(const void *a, const void *b)
{
	int64_t x = *(const int64_t *)a, y = *(const int64_t *)b;

	return (x > y) - (x < y);
}

int64_t *turn_log_list(const char *id, size_t *count)
{
	AUTO(freep) char *folder = turn_files_path(id, "");
	AUTO(strv_free) struct strv names = { 0 };

	file_list(folder, &names);
	int64_t *numbers = xcalloc(names.count + 1, sizeof *numbers);

	*count = 0;
	for (size_t i = 0; i < names.count; i++) {
		char *end;
		int64_t number = strtoll(names.items[i], &end, 10);

		if (number > 0 && number < INT32_MAX && streq(end, TURN_SUFFIX))
			numbers[(*count)++] = number;
	}
	qsort(numbers, *count, sizeof *numbers, compare_numbers);
	return numbers;
}

/* The room that a turn's files take on the disk. */
static int64_t measure(const char *id, int64_t number, bool removes)
{
	int64_t bytes = 0;

	for (const char *const *suffix = WORDS(DIFF_SUFFIX, TURN_SUFFIX); *suffix; suffix++) {
		AUTO(freep) char *name = file_name(number, *suffix);
		AUTO(freep) char *path = turn_files_path(id, name);
		struct stat st;

		if (stat(path, &st) == 0)
			bytes += MAX(st.st_size, st.st_blocks * 512);
		if (removes)
			unlink(path);
	}
	return bytes;
}

/* Returns the size that is left. The newest turn always stays. A tenth is freed beyond the need, so
 * that the folder is not listed for every turn. */
static int64_t trim(const char *id, int64_t limit)
{
	size_t count;
	AUTO(freep) int64_t *numbers = turn_log_list(id, &count);
	int64_t used = 0;

	for (size_t i = 0; i < count; i++)
		used += measure(id, numbers[i], false);
	if (used > limit)
		for (size_t i = 0; i + 1 < count && used > limit - limit / 10; i++)
			used -= measure(id, numbers[i], true);
	return used;
}

int turn_log_write(const char *id, const struct turn *turn, struct bytes diff, int64_t *used,
                   struct error *err)
{
	AUTO(config_free) struct config config = { 0 };
	AUTO(freep) char *name = file_name(turn->number, TURN_SUFFIX);
	AUTO(freep) char *diff_name = file_name(turn->number, DIFF_SUFFIX);
	AUTO(turn_free) struct turn stored = turn_dup(turn);
	AUTO(pack_free) struct pack map = { 0 };

	config_load(&config);
	int64_t limit = config.values[CONFIG_TURNS_MAX_PER_TERMINAL].number;

	if (!config.values[CONFIG_HISTORY_SAVE].on)
		turn_redact(&stored);
	else if (diff.len && turn_files_write(id, diff_name, diff, err) < 0)
		return -1;
	turn_encode(&stored, &map);
	if (stored_write(id, name, &map, err) < 0)
		return -1;
	*used += *used ? measure(id, turn->number, false) : 0;
	/* A config that cannot be read may allow more than the default does. */
	if ((!*used || *used > limit) && !config.unreadable)
		*used = trim(id, limit);
	return 0;
}

int turn_log_read(const char *id, int64_t number, struct turn *out, struct error *err)
{
	AUTO(freep) char *name = file_name(number, TURN_SUFFIX);
	AUTO(stored_free) struct stored file = { 0 };
	int rc = stored_read(id, name, &file, err);

	if (rc == 0)
		*out = turn_decode(file.map);
	return rc;
}

void turn_log_encode_diff(const struct tree_diff *diff, struct buf *file)
{
	AUTO(pack_free) struct pack map = { 0 };

	pack_bin(&map, "patch", buf_bytes(&diff->patch));
	pack_list(&map, "files");
	for (size_t i = 0; i < diff->count; i++) {
		pack_map(&map, NULL);
		pack_exact(&map, "path", diff->files[i].path);
		pack_int(&map, "added", diff->files[i].added);
		pack_int(&map, "removed", diff->files[i].removed);
		pack_end(&map);
	}
	stored_encode(&map, file);
}

int turn_log_read_diff(const char *id, int64_t number, struct bytes file, struct tree_diff *out,
                       struct error *err)
{
	AUTO(freep) char *name = file_name(number, DIFF_SUFFIX);
	AUTO(stored_free) struct stored diff = { 0 };
	int rc =
	        file.len && stored_decode(file, &diff) == 0 ? 0 : stored_read(id, name, &diff, err);

	if (rc < 0)
		return rc;
	struct bytes patch = value_bytes(diff.map, "patch");
	value *files = value_get(diff.map, "files");

	buf_add(&out->patch, patch.ptr, patch.len);
	out->files = xcalloc(value_count(files) + 1, sizeof *out->files);
	for (size_t i = 0; i < value_count(files); i++) {
		value *entry = value_at(files, i);
		char *path = value_strdup(entry, "path");

		if (path)
			out->files[out->count++] =
			        (struct changed_file){ path, value_int(entry, "added", 0),
				                       value_int(entry, "removed", 0) };
	}
	return 0;
}
