/* fs_upload: a file that a viewer sends to this machine in parts. Each has a folder of its own,
 * named by the token, and gets its name only once it is whole. */
#include <ctype.h>
#include <errno.h>
#include <fcntl.h>
#include <glob.h>
#include <inttypes.h>
#include <stdio.h>
#include <sys/stat.h>
#include <unistd.h>

#include "padi/base/disk.h"
#include "padi/base/state_root.h"
#include "padi/verbs/handlers.h"
#include "proto/lib/clock.h"
#include "proto/lib/fd.h"
#include "proto/lib/file.h"
#include "proto/lib/utf8.h"

enum { KEPT_S = 7 * 24 * 60 * 60 };

#define PART ".part"

struct upload {
	struct call *call;
	char *uploads, *folder, *path;
};

/* The name will be typed into a shell or a prompt, so it must need no quoting and not look like an
 * option. */
static char *plain_name(struct bytes given)
{
	struct buf name = { 0 };

	for (size_t len; given.len; given = bytes_skip(given, MAX(len, 1))) {
		uint32_t code = 0;

		len = utf8_decode(given, &code);
		if (code > 0xa0 || (code < 0x80 && isalnum((int)code)) ||
		    (name.len && (code == '.' || code == '-')))
			buf_add(&name, given.ptr, len);
		else
			buf_byte(&name, '_');
	}
	return buf_str(&name);
}

static void remove_expired(const char *uploads)
{
	AUTO(closep) int folder = open(uploads, O_DIRECTORY | O_CLOEXEC);
	AUTO(freep) char *pattern = xasprintf("/proc/self/fd/%d/*/{" PART ",*}", folder);
	AUTO(globfree) glob_t files = { 0 };
	struct stat st;

	glob(pattern, GLOB_BRACE | GLOB_NOSORT, NULL, &files);
	for (size_t i = 0; i < files.gl_pathc; i++) {
		char *path = files.gl_pathv[i];

		if (lstat(path, &st) < 0 || st.st_mtime > clock_epoch_ms() / 1000 - KEPT_S)
			continue;
		unlink(path);
		*strrchr(path, '/') = 0;
		rmdir(path);
	}
}

static int store_part(void *context, struct error *err)
{
	struct upload *u = context;
	AUTO(freep) char *part = xasprintf("%s/" PART, u->folder);
	struct bytes data = value_bytes(u->call->args, "data");
	int64_t offset = value_int(u->call->args, "offset", 0);
	int64_t size = value_int(u->call->args, "size", 0);

	if (access(u->path, F_OK) == 0) /* a retry */
		return 0;
	if (!offset)
		remove_expired(u->uploads);
	if ((errno = -file_make_directory(u->folder)))
		return FAIL_SYSTEM(err, "cannot make %s", u->folder);
	AUTO(closep) int fd = open(part, O_WRONLY | O_CREAT | O_CLOEXEC, 0600);
	if (fd >= 0 && lseek(fd, 0, SEEK_END) < offset)
		return FAIL(err, ERR_BAD_ARGUMENT, "the parts of a file must come in order");
	if (fd < 0 || lseek(fd, offset, SEEK_SET) < 0 || (errno = -fd_write_all(fd, data)) ||
	    (offset + (int64_t)data.len == size && rename(part, u->path) < 0)) {
		error_set_system(err, "cannot write %s", u->path);
		unlink(part);
		return -1;
	}
	return 0;
}

static void on_stored(void *context, const struct error *err)
{
	AUTO(freep) struct upload *u = context;
	AUTO(pack_free) struct pack out = { 0 };

	pack_exact(&out, "path", u->path);
	call_finish(u->call, err, &out);
	free(u->uploads);
	free(u->folder);
	free(u->path);
}

void verb_upload(struct call *call)
{
	AUTO(freep) char *name = plain_name(value_bytes(call->args, "name"));
	int64_t remaining = value_int(call->args, "size", 0) - value_int(call->args, "offset", 0);

	if ((int64_t)value_bytes(call->args, "data").len > remaining) {
		call_fail(call, ERR_BAD_ARGUMENT, "this part goes past the file's size");
		return;
	}
	struct upload *u = xcalloc(1, sizeof *u);

	u->call = call;
	u->uploads = xasprintf("%s/uploads", state_root.machine);
	u->folder = xasprintf("%s/%" PRIx64, u->uploads, value_int(call->args, "token", 0));
	u->path = xasprintf("%s/%s", u->folder, name);
	disk_run(store_part, on_stored, u);
}
