#include "kaval/store_alloc.h"

#include <errno.h>
#include <fcntl.h>
#include <sys/mman.h>
#include <unistd.h>

#include "proto/lib/fd.h"

int store_create(const char *id, struct store **out)
{
	struct store header = { .version = STORE_VERSION, .input.tail = STORE_INPUT_AT };
	AUTO(closep) int fd = memfd_create("kolu-screen", MFD_CLOEXEC | MFD_ALLOW_SEALING);

	memcpy(header.magic, STORE_MAGIC, sizeof header.magic);
	id_copy(header.id, id);
	/* Shrinking a mapped store would SIGBUS every reader. */
	if (fd < 0 || ftruncate(fd, STORE_SIZE) < 0 || pwrite(fd, &header, sizeof header, 0) < 0 ||
	    fcntl(fd, F_ADD_SEALS, F_SEAL_SHRINK | F_SEAL_GROW | F_SEAL_SEAL) < 0)
		return -errno;
	int rc = store_map(fd, true, out);
	return rc < 0 ? rc : fd_take(&fd);
}

int store_reopen_read_only(int fd)
{
	AUTO(freep) char *path = xasprintf("/proc/self/fd/%d", fd);
	int reopened = open(path, O_RDONLY | O_CLOEXEC);

	return reopened < 0 ? -errno : reopened;
}

void store_punch(struct store *store, size_t start, size_t end)
{
	size_t page = (size_t)getpagesize();

	start = (start + page - 1) / page * page;
	end = end / page * page;
	if (start < end)
		madvise(store_at(store, start), end - start, MADV_REMOVE);
}

void store_punch_ring(struct store *store, size_t at, size_t size, uint64_t from, uint64_t to)
{
	size_t start = from % size, end = start + MIN(to - from, size);

	store_punch(store, at + start, at + MIN(end, size));
	if (end > size)
		store_punch(store, at, at + end - size);
}
