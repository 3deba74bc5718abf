#include "padi/git/path_helpers.h"

#include <fcntl.h>
#include <limits.h>
#include <sys/stat.h>
#include <unistd.h>

#include "proto/lib/fd.h"

bool path_exists(const char *directory, const char *name)
{
	AUTO(freep) char *path = xasprintf("%s/%s", directory, name);
	struct stat st;

	return lstat(path, &st) == 0;
}

char *path_read_line(const char *directory, const char *name)
{
	AUTO(freep) char *path = xasprintf("%s/%s", directory, name);
	AUTO(closep) int fd = open(path, O_RDONLY | O_CLOEXEC | O_NOCTTY | O_NONBLOCK);
	char text[PATH_MAX + 16];
	struct stat st;

	if (fd < 0 || fstat(fd, &st) < 0 || !S_ISREG(st.st_mode))
		return NULL;
	ssize_t len = read(fd, text, sizeof text - 1);
	if (len <= 0)
		return NULL;
	while (len && (text[len - 1] == '\n' || text[len - 1] == '\r'))
		len--;
	return xstrndup(text, (size_t)len);
}

char *path_parent(const char *path)
{
	return xstrndup(path, (size_t)(strrchr(path, '/') - path));
}
