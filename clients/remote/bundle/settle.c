#include <errno.h>
#include <fcntl.h>
#include <glob.h>
#include <inttypes.h>
#include <stdio.h>
#include <unistd.h>

#include "clients/remote/bundle/bundle.h"
#include "clients/remote/bundle/elf.h"
#include "proto/lib/build.h"
#include "proto/lib/fd.h"
#include "proto/lib/file.h"
#include "proto/lib/hash.h"

/* ssh guards the copy against tampering. This is against a short write, or a bad disk. */
static int verify_line(const char *line, struct error *err)
{
	AUTO(buf_free) struct buf content = { 0 };
	const char *space = strrchr(line, ' '), *path = space ? space + 1 : line;

	file_read(path, BUNDLE_MAX, &content);
	AUTO(freep)
	char *found = xasprintf("%016" PRIx64 " %zu %s", hash_bytes(buf_bytes(&content)),
	                        content.len, path);
	return streq(found, line) ? 0 : FAIL(err, ERR_BAD_BUNDLE, "%.200s is damaged", path);
}

static int verify(struct error *err)
{
	AUTO(buf_free) struct buf manifest = { 0 };

	if (file_read("manifest", MIB, &manifest) == -ENOENT && access("home", F_OK) == 0)
		return 0; /* verified before, and changed since by settling */
	if (!starts_with(buf_str(&manifest), BUNDLE_MANIFEST_HEAD))
		return FAIL(err, ERR_BAD_BUNDLE, "the bundle's manifest is missing or damaged");
	char *rest = buf_str(&manifest) + strlen(BUNDLE_MANIFEST_HEAD);
	for (const char *line; (line = strsep(&rest, "\n")) && !streq(line, "end");)
		if (verify_line(line, err) < 0)
			return -1;
	return 0;
}

/* By way of another name, as the file may be running. */
static int replace(const char *path, struct bytes content, struct error *err)
{
	AUTO(freep) char *fresh = xasprintf(".new-%d", getpid());
	AUTO(closep) int fd = open(fresh, O_WRONLY | O_CREAT | O_TRUNC | O_CLOEXEC, 0755);
	int rc = fd < 0 ? -errno : fd_write_all(fd, content);

	closep(&fd);
	if (rc == 0 && rename(fresh, path) == 0)
		return 0;
	error_set(err, ERR_SYSTEM, "cannot write %s: %s", path, strerror(rc < 0 ? -rc : errno));
	unlink(fresh);
	return -1;
}

static int redirect(const char *path, const char *home, struct error *err)
{
	AUTO(buf_free) struct buf content = { 0 };
	AUTO(freep) char *loader = xasprintf("%s/lib/loader", home);

	if (file_read(path, BUNDLE_MAX, &content) < 0 ||
	    !elf_redirect(&content, loader, "$ORIGIN/../lib"))
		return FAIL(err, ERR_BAD_BUNDLE, "%s cannot be fitted with the bundle's loader",
		            path);
	return replace(path, buf_bytes(&content), err);
}

static int fit(const glob_t *files, const char *home, struct error *err)
{
	AUTO(freep) char *line = xasprintf("%s\n", home);

	/* Whatever ends us from here on, the next try starts over. */
	if (replace("home", bytes_of(""), err) < 0)
		return -1;
	unlink("manifest");
	for (size_t i = 0; i < files->gl_pathc; i++)
		if (starts_with(files->gl_pathv[i], "bin/") &&
		    redirect(files->gl_pathv[i], home, err) < 0)
			return -1;
	return replace("home", bytes_of(line), err);
}

static int flush(const char *path, struct error *err)
{
	AUTO(closep) int fd = open(path, O_RDONLY | O_CLOEXEC);

	return fd < 0 || fdatasync(fd) < 0 ? FAIL_SYSTEM(err, "cannot write %s", path) : 0;
}

static int mend(const char *path, const char *home, struct error *err)
{
	AUTO(buf_free) struct buf ours = { 0 }, theirs = { 0 };
	AUTO(freep) char *target = xasprintf("%s/%s", home, path);
	AUTO(freep) char *folder = xstrndup(target, (size_t)(strrchr(target, '/') - target));

	if (file_read(path, BUNDLE_MAX, &ours) == 0 &&
	    file_read(target, BUNDLE_MAX, &theirs) == 0 &&
	    bytes_equal(buf_bytes(&ours), buf_bytes(&theirs)))
		return 0;
	file_make_directory(folder);
	return rename(path, target) < 0 ? FAIL_SYSTEM(err, "cannot replace %s", target) : 0;
}

static int move(const glob_t *files, const char *here, const char *home, struct error *err)
{
	for (size_t i = 0; i < files->gl_pathc; i++)
		if (flush(files->gl_pathv[i], err) < 0)
			return -1;
	if (rename(here, home) == 0)
		return 0;
	if (errno != ENOTEMPTY && errno != EEXIST)
		return FAIL_SYSTEM(err, "cannot make %s", home);
	/* Another copy won the race and is left as it is, or an old one has been damaged. */
	for (size_t i = 0; i < files->gl_pathc; i++)
		if (mend(files->gl_pathv[i], home, err) < 0)
			return -1;
	return 0;
}

int bundle_settle(const char *home, struct error *err)
{
	AUTO(freep) char *here = realpath(".", NULL), *name = bundle_name(bundle_machine());
	AUTO(globfree) glob_t files = { 0 };

	if (*home != '/' || !here)
		return FAIL(err, ERR_USAGE, "a bundle's home is an absolute path");
	if (!streq(here, home) && !streq(strrchr(home, '/') + 1, name))
		return FAIL(
		        err, ERR_BAD_BUNDLE,
		        "it is %s, and %.80s was wanted. If kolu has been rebuilt since this one "
		        "started, start it again",
		        name, strrchr(home, '/') + 1);
	if (verify(err) < 0)
		return -1;
	glob("{lib/*,bin/*,kolu}", GLOB_BRACE, NULL, &files);
	glob("home", GLOB_APPEND | GLOB_NOCHECK, NULL, &files);
	if (fit(&files, home, err) < 0)
		return -1;
	return streq(here, home) ? 0 : move(&files, here, home, err);
}
