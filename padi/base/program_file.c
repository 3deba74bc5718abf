#include "padi/base/program_file.h"

#include <elf.h>
#include <fcntl.h>
#include <inttypes.h>
#include <limits.h>
#include <sys/stat.h>
#include <unistd.h>

#include "proto/lib/buf.h"
#include "proto/lib/fd.h"
#include "proto/lib/hash.h"

enum {
	HEAD_BYTES = 32 * KIB,
	LINKS_MAX = 40,
	TICK_MS = 10, /* the start time of a process is rounded down to this */
};

/* Returns the count of bytes, or -1. Only a regular file is opened, as opening a device may act. */
static ssize_t read_head(const char *path, struct statx *st, char head[static HEAD_BYTES])
{
	if (!path || statx(AT_FDCWD, path, 0, STATX_BASIC_STATS | STATX_BTIME, st) < 0 ||
	    !S_ISREG(st->stx_mode))
		return -1;
	AUTO(closep) int fd = open(path, O_RDONLY | O_CLOEXEC | O_NONBLOCK | O_NOCTTY);
	ssize_t len = fd < 0 ? 0 : read(fd, head, HEAD_BYTES);

	return MAX(len, 0);
}

static int64_t epoch_ms_of_stamp(struct statx_timestamp at)
{
	return at.tv_sec * 1000 + at.tv_nsec / 1000000;
}

int64_t program_file_identity(const char *path)
{
	char head[HEAD_BYTES];
	struct statx st;
	ssize_t len = read_head(path, &st, head);

	if (len < 0)
		return 0;
	/* A file that is removed and made again often gets the same inode, but not the same birth.
	 */
	int64_t born_at = st.stx_mask & STATX_BTIME ? epoch_ms_of_stamp(st.stx_btime) : 0;
	AUTO(buf_free) struct buf facts = { 0 };

	buf_printf(&facts, "%llu %llu %" PRId64 " ", st.stx_ino, st.stx_size, born_at);
	buf_add(&facts, head, (size_t)len);
	return (int64_t)(hash_bytes(buf_bytes(&facts)) >> 2) + 1;
}

/* If a leading part of path is a link, add it to *links and return the path with that part
 * replaced by its target. Otherwise return NULL. */
static char *follow_first_link(const char *path, struct strv *links)
{
	for (const char *end = path; *end;) {
		const char *name = end + 1;
		char target[PATH_MAX];

		end = strchrnul(name, '/');
		AUTO(freep) char *part = xstrndup(path, (size_t)(end - path));
		ssize_t len = readlink(part, target, sizeof target);

		if (len <= 0)
			continue;
		strv_add(links, part);
		return xasprintf("%.*s%.*s%s", *target == '/' ? 0 : (int)(name - path), path,
		                 (int)len, target, end);
	}
	return NULL;
}

void program_file_trace(const char *path, struct strv *out)
{
	char *resolved = xstrdup(path), *next;

	for (int i = 0; i < LINKS_MAX && (next = follow_first_link(resolved, out)); i++) {
		free(resolved);
		resolved = next;
	}
	strv_take(out, resolved);
}

bool program_file_changed_after(const struct stat *st, int64_t epoch_ms)
{
	return st->st_ctim.tv_sec * INT64_C(1000) + st->st_ctim.tv_nsec / 1000000 >
	       epoch_ms + TICK_MS;
}

bool program_file_is_newer(const char *path, int64_t epoch_ms)
{
	struct statx st;

	if (statx(AT_FDCWD, path, AT_SYMLINK_NOFOLLOW, STATX_BASIC_STATS | STATX_BTIME, &st) < 0)
		return false;
	if (st.stx_mask & STATX_BTIME)
		return epoch_ms_of_stamp(st.stx_btime) > epoch_ms + TICK_MS;
	/* A link is never written to, so its last change is its making. */
	return S_ISLNK(st.stx_mode) && epoch_ms_of_stamp(st.stx_ctime) > epoch_ms + TICK_MS;
}

/* Whether the file has all that its headers name. A 32-bit one is taken to. */
static bool elf_is_whole(const char *head, size_t len, uint64_t size)
{
	Elf64_Ehdr elf;
	Elf64_Phdr segment;

	if (len < sizeof elf)
		return false;
	memcpy(&elf, head, sizeof elf);
	if (elf.e_ident[EI_CLASS] != ELFCLASS64)
		return true;
	for (uint64_t i = 0, at = elf.e_phoff; i < elf.e_phnum && at <= len - sizeof segment;
	     i++, at += sizeof segment) {
		memcpy(&segment, head + at, sizeof segment);
		if (segment.p_offset > size || segment.p_filesz > size - segment.p_offset)
			return false;
	}
	return elf.e_shoff <= size;
}

int program_file_check(const char *path, struct error *err)
{
	char head[HEAD_BYTES + 1] = "";
	struct statx st;
	ssize_t len = read_head(path, &st, head);

	if (len < 0)
		return FAIL(err, ERR_BAD_PROGRAM, "%.500s is missing", path);
	if (!len && st.stx_size) /* it may be run, but not read */
		return 0;
	if (starts_with(head, "#!")) {
		char *interpreter = head + 2 + strspn(head + 2, " \t");

		interpreter[strcspn(interpreter, " \t\n")] = 0;
		if (access(interpreter, X_OK) < 0)
			return FAIL(err, ERR_BAD_PROGRAM, "%.400s needs %.400s, which is missing",
			            path, interpreter);
	} else if (!starts_with(head, ELFMAG) || !elf_is_whole(head, (size_t)len, st.stx_size)) {
		return FAIL(err, ERR_BAD_PROGRAM, "%.500s is not a whole program", path);
	}
	return 0;
}
