/* kolu-web: serves the page, and carries the wire to it. `kolu web` becomes this program, with its
 * whole command line. */
#include <signal.h>
#include <sys/inotify.h>
#include <unistd.h>

#include "clients/common/arguments.h"
#include "clients/common/output.h"
#include "clients/web/bridge.h"
#include "clients/web/codes.h"
#include "clients/web/http_limits.h"
#include "clients/web/listener.h"
#include "clients/web/manage.h"
#include "clients/web/reply.h"
#include "clients/web/routes.h"
#include "clients/web/tls.h"
#include "clients/web/vault.h"
#include "proto/endpoint/service.h"
#include "proto/lib/fd.h"
#include "proto/lib/loop.h"

static int open_vault(const struct endpoint *endpoint, struct error *err)
{
	struct root root;

	if (root_open(endpoint->state_root, true, &root, err) < 0)
		return -1;
	int ended = vault_open(root.machine, err);
	root_close(&root);
	if (ended > 0)
		output_complaint("the upgrade has ended %d login%s, as cookies are no longer used. "
		                 "To log in again, open the address that `kolu web url` prints",
		                 ended, ended == 1 ? "" : "s");
	return MIN(ended, 0);
}

static void on_vault_changed(void *context)
{
	char events[4 * KIB];

	while (read(*(int *)context, events, sizeof events) > 0)
		;
	bridges_check_logins();
}

/* So that `kolu web revoke` takes effect at once. Without a watch, it does at the next ping. */
static void watch_vault(void)
{
	static struct io_event changed;
	static int fd;

	fd = inotify_init1(IN_NONBLOCK | IN_CLOEXEC);
	if (fd < 0 ||
	    inotify_add_watch(fd, vault_folder(), IN_DELETE) < 0) /* of SQLite's journal */
		return;
	io_event_start(&changed, fd, EV_READ, on_vault_changed, &fd);
}

/* Only a bare socket needs its root kept. Each other dial opens it afresh, as it may be replaced.
 */
static int check_reach(struct invocation *in, struct error *err)
{
	int rc = link_open(&in->padi, err);

	link_close(&in->padi);
	if (!in->endpoint.socket && in->endpoint.root.path) {
		root_close(&in->endpoint.root);
		in->endpoint.root = (struct root){ 0 };
	}
	return rc;
}

static int announce(const struct invocation *in, const struct site *site, SSL_CTX *tls,
                    struct error *err)
{
	AUTO(freep) char *fingerprint = tls && !site->certificate ? tls_fingerprint(tls) : NULL;

	/* The journal is no place for the token. */
	if (vault_set("origin", site->origins.items[0], err) < 0 ||
	    listener_remember(&site->address, err) < 0 ||
	    (!service_is_managed() && manage_print_url(err) < 0))
		return -1;
	output_trailer(in, "serving %s; stopping this ends no terminal", site->origins.items[0]);
	if (fingerprint)
		output_trailer(in, "the certificate is self-signed; its SHA-256 is %s",
		               fingerprint);
	service_notify("READY=1", NULL, 0);
	return 0;
}

/* The service is hardened, and shells would inherit that from a daemon that it started. */
static int serve(struct invocation *in, struct error *err)
{
	AUTO(site_free) struct site site = { 0 };
	bool may_start = !service_is_managed();

	if (flag_value(in, "all") || flag_value(in, "json"))
		return FAIL(err, ERR_USAGE,
		            "--all is for `kolu web revoke`, and --json for `kolu web logins`");
	if (site_read(in, &site, err) < 0)
		return -1;
	if (site.needs_code && !codes_are_enrolled())
		return FAIL(err, ERR_USAGE,
		            "other machines could reach this, so logins need one-time codes; run "
		            "`kolu web enrol` first");
	AUTO(closep) int listener = site_listen(&site, err);
	if (listener < 0 || (may_start && check_reach(in, err) < 0))
		return -1;
	SSL_CTX *tls = site.tls ? tls_open(&site, vault_folder(), err) : NULL;
	if (site.tls && !tls)
		return -1;

	fd_limit_raise();
	loop_open();
	reply_be_verbose(site.verbose);
	routes_init(&site, &in->endpoint, may_start);
	http_limits_open(fd_take(&listener), tls, routes_serve);
	watch_vault();
	if (announce(in, &site, tls, err) < 0)
		return -1;
	loop_run();
	return 0;
}

static int run(int argc, char **argv, struct invocation *in, struct error *err)
{
	if (arguments_parse(argc, argv, in, err) < 0)
		return -1;
	if (!in->command || flag_value(in, "help") || flag_value(in, "version"))
		return FAIL(err, ERR_USAGE,
		            "this is the program behind `kolu web`; see `kolu web --help`");
	if (endpoint_choose(flag_value(in, "socket"), flag_value(in, "state-root"),
	                    flag_value(in, "host"), &in->endpoint, err) < 0 ||
	    open_vault(&in->endpoint, err) < 0)
		return -1;
	in->padi = link_new(&in->endpoint, DAEMON_PADI);
	return in->words.count ? manage_run(in, err) : serve(in, err);
}

int main(int argc, char **argv)
{
	static struct invocation in;
	struct error err;

	signal(SIGPIPE, SIG_IGN);
	output_on_interrupt(bytes_of(""));
	service_begin(true);
	int rc = run(argc, argv, &in, &err);
	vault_close();
	if (rc < 0)
		output_complaint("%s", err.message);
	return rc < 0;
}
