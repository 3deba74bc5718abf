#include "clients/remote/hosts.h"

#include <ctype.h>
#include <errno.h>
#include <fcntl.h>
#include <sys/file.h>

#include "proto/endpoint/home.h"
#include "proto/lib/fd.h"
#include "proto/lib/file.h"
#include "proto/lib/utf8.h"

/* A file without this line is of version 1 too. */
#define HEAD "# kolu-hosts "
#define VERSION "1"

enum { FILE_MAX = 256 * KIB };

static struct bytes trim(struct bytes text)
{
	text = utf8_skip_bom(text);
	while (text.len && strchr(" \t", *text.ptr))
		text = bytes_skip(text, 1);
	while (text.len && strchr(" \t\r\n", text.ptr[text.len - 1]))
		text.len--;
	return text;
}

static char *name_in(struct bytes line)
{
	const uint8_t *comment = memchr(line.ptr, '#', line.len);
	struct bytes name =
	        trim((struct bytes){ line.ptr, comment ? (size_t)(comment - line.ptr) : line.len });

	return xstrndup((const char *)name.ptr, name.len);
}

int hosts_parse(struct bytes text, struct strv *out, struct error *err)
{
	struct bytes first = trim(bytes_take_line(&(struct bytes){ text.ptr, text.len }));

	if (memchr(text.ptr, 0, text.len))
		return FAIL(err, ERR_USAGE, "it is UTF-16, or not text at all; save it as UTF-8");
	if (first.len > strlen(HEAD) && bytes_start_with(first, HEAD) &&
	    isdigit(first.ptr[strlen(HEAD)]) && !bytes_equal(first, bytes_of(HEAD VERSION)))
		return FAIL(err, ERR_INCOMPATIBLE, "it was written by a newer kolu");
	while (text.len) {
		AUTO(freep) char *name = name_in(bytes_take_line(&text));

		if (*name)
			strv_add_once(out, name);
	}
	return 0;
}

bool hosts_edit(struct bytes text, const char *host, bool listed, struct buf *out)
{
	bool found = false;

	if (!text.len)
		buf_puts(out, HEAD VERSION "\n");
	while (text.len) {
		struct bytes line = bytes_take_line(&text);
		AUTO(freep) char *name = name_in(line);

		found |= streq(name, host);
		if (listed || !streq(name, host))
			buf_add(out, line.ptr, line.len);
	}
	if (listed && !found)
		buf_printf(out, "%s%s\n", out->ptr[out->len - 1] == '\n' ? "" : "\n", host);
	return found != listed;
}

/* The caller frees. A link is followed, as dotfiles often are links. */
static char *list_path(struct error *err)
{
	AUTO(freep) char *named = home_path("XDG_CONFIG_HOME", ".config", "kolu/hosts");
	char *real = named ? realpath(named, NULL) : NULL;

	if (!named)
		error_set(err, ERR_SYSTEM, "no home directory for the list of hosts: set HOME");
	return real ? real : xstrdup(named);
}

static int read_list(const char *path, struct buf *text, struct strv *names, struct error *err)
{
	int rc = file_read(path, FILE_MAX, text);
	struct error why;

	if (rc < 0 && rc != -ENOENT)
		return FAIL(err, ERR_SYSTEM, "cannot read %s: %s", path, strerror(-rc));
	if (hosts_parse(buf_bytes(text), names, &why) < 0)
		return FAIL(err, why.kind, "cannot use %.800s: %.100s", path, why.message);
	return 0;
}

int hosts_load(struct strv *out, struct error *err)
{
	AUTO(buf_free) struct buf text = { 0 };
	AUTO(freep) char *path = list_path(err);

	return path ? read_list(path, &text, out, err) : -1;
}

int hosts_set(const char *host, bool listed, struct error *err)
{
	AUTO(buf_free) struct buf text = { 0 }, edited = { 0 };
	AUTO(strv_free) struct strv names = { 0 };
	AUTO(freep) char *path = list_path(err);

	if (!path)
		return -1;
	AUTO(freep) char *folder = xstrndup(path, (size_t)(strrchr(path, '/') - path));
	int rc = listed ? file_make_directory(folder) : 0;
	/* The lock is held until we return, so that no concurrent change is lost. */
	AUTO(closep) int lock = open(folder, O_RDONLY | O_DIRECTORY | O_CLOEXEC);
	if (lock >= 0)
		flock(lock, LOCK_EX);
	if (rc == 0 && read_list(path, &text, &names, err) < 0)
		return -1;
	if (!hosts_edit(buf_bytes(&text), host, listed, &edited))
		return 0;
	if (rc == 0)
		rc = file_rewrite(path, buf_bytes(&edited));
	return rc < 0 ? FAIL(err, ERR_SYSTEM, "cannot write %s: %s", path, strerror(-rc)) : 1;
}
