/* Install an unpacked bundle: verify it, patch its programs, and move it into place. */
#include <errno.h>
#include <fcntl.h>
#include <glob.h>
#include <inttypes.h>
#include <stdio.h>
#include <unistd.h>

#include "clients/remote/bundle/bundle.h"
#include "clients/remote/bundle/elf_patch.h"
#include "proto/lib/fd.h"
#include "proto/lib/file.h"
#include "proto/lib/hash.h"

/* The hash detects a short write or a bad disk. ssh protects the copy against tampering. */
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
		return 0; /* an earlier install has verified and then patched it */
	if (!starts_with(buf_str(&manifest), BUNDLE_MANIFEST_HEAD))
		return FAIL(err, ERR_BAD_BUNDLE, "the bundle's manifest is missing or damaged");
	char *rest = buf_str(&manifest) + strlen(BUNDLE_MANIFEST_HEAD);
	for (const char *line; (line = strsep(&rest, "\n")) && !streq(line, "end");)
		if (verify_line(line, err) < 0)
			return -1;
	return 0;
}

/* Writes a new file and renames it, as the old one may be running. */
static int replace_file(const char *path, struct bytes content, struct error *err)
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

static int patch_program(const char *path, const char *home, struct error *err)
{
	AUTO(buf_free) struct buf content = { 0 };
	AUTO(freep) char *loader = xasprintf("%s/lib/loader", home);

	if (file_read(path, BUNDLE_MAX, &content) < 0 ||
	    !elf_redirect(&content, loader, "$ORIGIN/../lib"))
		return FAIL(err, ERR_BAD_BUNDLE, "%s cannot be fitted with the bundle's loader",
		            path);
	return replace_file(path, buf_bytes(&content), err);
}

static int patch_programs(const glob_t *files, const char *home, struct error *err)
{
	AUTO(freep) char *line = xasprintf("%s\n", home);

	/* If we are killed from here on, the empty file makes entry_point.sh install again. */
	if (replace_file("home", bytes_of(""), err) < 0)
		return -1;
	unlink("manifest");
	for (size_t i = 0; i < files->gl_pathc; i++)
		if (starts_with(files->gl_pathv[i], "bin/") &&
		    patch_program(files->gl_pathv[i], home, err) < 0)
			return -1;
	return replace_file("home", bytes_of(line), err);
}

static int replace_if_different(const char *path, const char *home, struct error *err)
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

static int move_into_place(const glob_t *files, const char *here, const char *home,
                           struct error *err)
{
	for (size_t i = 0; i < files->gl_pathc; i++)
		if ((errno = -file_sync(files->gl_pathv[i])))
			return FAIL_SYSTEM(err, "cannot write %s", files->gl_pathv[i]);
	if (rename(here, home) == 0)
		return 0;
	if (errno != ENOTEMPTY && errno != EEXIST)
		return FAIL_SYSTEM(err, "cannot make %s", home);
	/* A bundle is there already: a concurrent upload's, or an old one that is damaged. */
	for (size_t i = 0; i < files->gl_pathc; i++)
		if (replace_if_different(files->gl_pathv[i], home, err) < 0)
			return -1;
	return 0;
}

int bundle_install(const char *home, struct error *err)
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
	if (patch_programs(&files, home, err) < 0)
		return -1;
	return streq(here, home) ? 0 : move_into_place(&files, here, home, err);
}
