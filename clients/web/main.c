/* kolu-web: serves the page, and relays the wire between it and the daemons. `kolu web` executes
 * this program with its whole command line. */
#include <signal.h>
#include <sys/inotify.h>
#include <unistd.h>

#include "clients/common/argument_parser.h"
#include "clients/common/output.h"
#include "clients/web/auth_db.h"
#include "clients/web/bridge.h"
#include "clients/web/http.h"
#include "clients/web/http_server.h"
#include "clients/web/listener.h"
#include "clients/web/routes.h"
#include "clients/web/subcommands.h"
#include "clients/web/tls.h"
#include "clients/web/totp.h"
#include "proto/endpoint/systemd_service.h"
#include "proto/lib/fd.h"
#include "proto/lib/loop.h"

static int open_auth_db(const struct endpoint *endpoint, struct error *err)
{
	struct root root;

	if (root_open(endpoint->state_root, true, &root, err) < 0)
		return -1;
	int ended = auth_db_open(root.machine, err);
	root_close(&root);
	if (ended > 0)
		output_complaint("the upgrade has ended %d login%s, as cookies are no longer used. "
		                 "To log in again, open the address that `kolu web url` prints",
		                 ended, ended == 1 ? "" : "s");
	return MIN(ended, 0);
}

static void on_auth_db_changed(void *context)
{
	char events[4 * KIB];

	while (read(*(int *)context, events, sizeof events) > 0)
		;
	bridge_check_logins();
}

/* Make `kolu web revoke` take effect at once, and not only at a bridge's next ping. SQLite deletes
 * its journal at each commit. */
static void watch_auth_db(void)
{
	static struct io_event changed;
	static int fd;

	fd = inotify_init1(IN_NONBLOCK | IN_CLOEXEC);
	if (fd < 0 || inotify_add_watch(fd, auth_db_folder(), IN_DELETE) < 0)
		return;
	io_event_start(&changed, fd, EV_READ, on_auth_db_changed, &fd);
}

/* Check that padi can be reached, and start it if need be. Only an endpoint from --socket keeps its
 * root open. Otherwise each dial opens the root again, as it may have been replaced. */
static int connect_once(struct invocation *in, struct error *err)
{
	int rc = rpc_open(&in->padi, err);

	rpc_close(&in->padi);
	if (!in->endpoint.socket && in->endpoint.root.path) {
		root_close(&in->endpoint.root);
		in->endpoint.root = (struct root){ 0 };
	}
	return rc;
}

static int announce_ready(const struct invocation *in, const struct web_config *config,
                          SSL_CTX *tls, struct error *err)
{
	AUTO(freep) char *fingerprint = tls && !config->certificate ? tls_fingerprint(tls) : NULL;

	/* A service prints no URL, which would put the token into the systemd journal. */
	if (auth_db_set("origin", config->origins.items[0], err) < 0 ||
	    listener_remember(&config->address, err) < 0 ||
	    (!service_is_managed() && subcommands_print_url(err) < 0))
		return -1;
	output_trailer(in, "serving %s; stopping this ends no terminal", config->origins.items[0]);
	if (fingerprint)
		output_trailer(in, "the certificate is self-signed; its SHA-256 is %s",
		               fingerprint);
	service_notify("READY=1", NULL, 0);
	return 0;
}

static int serve(struct invocation *in, struct error *err)
{
	AUTO(web_config_free) struct web_config config = { 0 };

	if (flag_value(in, "all") || flag_value(in, "json"))
		return FAIL(err, ERR_USAGE,
		            "--all is for `kolu web revoke`, and --json for `kolu web logins`");
	if (web_config_read(in, &config, err) < 0)
		return -1;
	if (config.needs_code && !totp_is_enrolled())
		return FAIL(err, ERR_USAGE,
		            "other machines could reach this, so logins need one-time codes; run "
		            "`kolu web enrol` first");
	AUTO(closep) int listener = listener_open(&config.address, err);
	if (listener < 0 || (!service_is_managed() && connect_once(in, err) < 0))
		return -1;
	web_config_add_own_origins(&config);
	SSL_CTX *tls = config.tls ? tls_open(&config, auth_db_folder(), err) : NULL;
	if (config.tls && !tls)
		return -1;

	fd_limit_raise();
	loop_open();
	http_is_verbose = config.verbose;
	routes_init(&config, &in->endpoint);
	http_server_listen(fd_take(&listener), tls, routes_serve);
	watch_auth_db();
	if (announce_ready(in, &config, tls, err) < 0)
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
	    open_auth_db(&in->endpoint, err) < 0)
		return -1;
	in->padi = rpc_new(&in->endpoint, DAEMON_PADI);
	return in->words.count ? subcommands_run(in, err) : serve(in, err);
}

int main(int argc, char **argv)
{
	static struct invocation in;
	struct error err;

	signal(SIGPIPE, SIG_IGN);
	output_on_interrupt(NULL);
	service_begin(true);
	int rc = run(argc, argv, &in, &err);
	auth_db_close();
	if (rc < 0)
		output_complaint("%s", err.message);
	return rc < 0;
}
