#include "padi/base/executable.h"

#include <fcntl.h>
#include <sys/stat.h>
#include <unistd.h>

#include "proto/lib/fd.h"

enum { SCRIPT_MAX = 256 * KIB };

static char *executable_at(const char *directory, const char *relative)
{
	char *file = *relative == '/' ? xstrdup(relative) : xasprintf("%s/%s", directory, relative);
	struct stat st;

	if (stat(file, &st) == 0 && S_ISREG(st.st_mode) && access(file, X_OK) == 0)
		return file;
	free(file);
	return NULL;
}

char *executable_find(const char *word, const char *path, const char *directory)
{
	char *found = NULL;

	if (strchr(word, '/'))
		return executable_at(directory, word);
	for (size_t len; path && *path && !found; path += len + (path[len] != 0)) {
		len = strcspn(path, ":");
		AUTO(freep)
		char *file = xasprintf("%.*s%s%s", (int)len, path, len ? "/" : "", word);

		found = executable_at(directory, file);
	}
	return found;
}

char *executable_read_script(const char *file)
{
	struct stat st;
	char start[2];

	if (!file || stat(file, &st) < 0 || !S_ISREG(st.st_mode) || st.st_size > SCRIPT_MAX)
		return NULL;
	AUTO(closep) int fd = open(file, O_RDONLY | O_CLOEXEC | O_NONBLOCK | O_NOCTTY);
	if (fd < 0 || pread(fd, start, 2, 0) != 2 || memcmp(start, "#!", 2) != 0)
		return NULL;
	char *text = xcalloc(1, (size_t)st.st_size + 1);

	if (read(fd, text, (size_t)st.st_size) < 0)
		*text = 0;
	return text;
}

bool executable_is_same(const char *a, const char *b)
{
	struct stat first, second;

	return a && b && stat(a, &first) == 0 && stat(b, &second) == 0 &&
	       first.st_dev == second.st_dev && first.st_ino == second.st_ino;
}
