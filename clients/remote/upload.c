#include "clients/remote/upload.h"

#include <sys/ioctl.h>
#include <sys/socket.h>
#include <unistd.h>

#include "clients/remote/bundle/bundle.h"
#include "clients/remote/ssh_session.h"
#include "proto/endpoint/home.h"
#include "proto/lib/build.h"
#include "proto/lib/clock.h"
#include "proto/lib/embed.h"
#include "proto/lib/fd.h"
#include "proto/lib/file.h"

enum { SEND_MS = 60000, INSTALL_MS = 120000, FRAME_MS = 100, BAR_WIDTH = 20 };

EMBED(unpack_sh, "clients/remote/unpack.sh");

/* Where the user puts bundles for other machine types. The caller frees. */
static char *supplied_folder(void)
{
	char *folder = home_path("XDG_DATA_HOME", ".local/share", "kolu");

	return folder ? folder : xstrdup("~/.local/share/kolu");
}

void upload_list_machines(struct buf *out)
{
	AUTO(freep) char *folder = supplied_folder(), *prefix = xasprintf("kolu-%s-", build_id);
	AUTO(strv_free) struct strv files = { 0 };

	buf_printf(out, " %s", bundle_machine());
	file_list(folder, &files);
	for (size_t i = 0; i < files.count; i++) {
		const char *name = files.items[i], *end = strrchr(name, '.');

		if (starts_with(name, prefix) && end && streq(end, ".tar"))
			buf_printf(out, " %.*s", (int)(end - name - strlen(prefix)),
			           name + strlen(prefix));
	}
}

static int load_bundle(const char *host, const char *machine, struct buf *archive,
                       struct error *err)
{
	AUTO(freep) char *folder = supplied_folder(), *file = bundle_file_name(machine);
	AUTO(freep) char *path = xasprintf("%s/%s", folder, file);

	if (access(path, F_OK) == 0) {
		int rc = file_read(path, BUNDLE_MAX, archive);

		return rc < 0 ? FAIL(err, ERR_HOST_UNFIT, "cannot read %s: %s", path, strerror(-rc))
		              : 0;
	}
	if (streq(machine, bundle_machine()))
		return bundle_pack(archive, err);
	return FAIL(
	        err, ERR_HOST_UNFIT,
	        "%s is %s and this kolu is for %s. Install kolu there, on its PATH or in "
	        "~/.local/bin; or run `make bundle` in these same sources on any %s machine, and "
	        "put its build/%s in %s here",
	        host, machine, bundle_machine(), machine, file, folder);
}

static void draw_progress(const char *host, size_t sent, size_t total)
{
	AUTO(buf_free) struct buf line = { 0 };
	struct winsize size = { 0 };

	buf_printf(&line, "\rcopying kolu to %.24s [", host);
	for (size_t i = 0; i < BAR_WIDTH; i++)
		buf_byte(&line, i * total < sent * BAR_WIDTH ? '#' : '.');
	buf_printf(&line, "] %zu/%zu MiB", sent / MIB, total / MIB);
	if (ioctl(STDERR_FILENO, TIOCGWINSZ, &size) == 0 && size.ws_col)
		line.len = MIN(line.len, size.ws_col);
	fd_write_all(STDERR_FILENO, buf_bytes(&line));
}

/* A failure is not reported here: the next greeting from the host gives its cause. */
static void send_archive(const struct remote *r, struct ssh_session *s, struct bytes archive)
{
	int64_t frame_due_ms = 0;

	for (struct bytes rest = archive;
	     rest.len && ssh_session_send(s, &rest, clock_now_ms() + SEND_MS) == 0;) {
		if (r->interactive && (!rest.len || clock_now_ms() >= frame_due_ms)) {
			draw_progress(r->host, archive.len - rest.len, archive.len);
			frame_due_ms = clock_now_ms() + FRAME_MS;
		}
	}
	shutdown(s->fd, SHUT_WR);
}

int upload_bundle(const struct remote *r, const char *system, const char *machine,
                  struct error *err)
{
	AUTO(buf_free) struct buf archive = { 0 };
	AUTO(ssh_session_close) struct ssh_session s = SSH_SESSION_NONE;
	AUTO(freep) char *name = bundle_name(machine);
	AUTO(freep) char *script = xasprintf("name=%s\n%s", name, unpack_sh);
	struct greeting greeting;

	if (!streq(system, "Linux"))
		return FAIL(err, ERR_HOST_UNFIT, "%s runs %s, and kolu needs Linux", r->host,
		            system);
	if (load_bundle(r->host, machine, &archive, err) < 0 ||
	    ssh_session_open(r, script, &s, &greeting, err) < 0)
		return -1;
	send_archive(r, &s, buf_bytes(&archive));
	int rc = ssh_session_await(&s, clock_now_ms() + INSTALL_MS, &greeting, err);
	if (r->interactive)
		fd_write_all(STDERR_FILENO, bytes_of("\r\33[K"));
	return rc;
}
