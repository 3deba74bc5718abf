/* `kolu web` executes kolu-web (clients/web/). That program links this file too, to parse its
 * flags. */
#include <unistd.h>

#include "clients/common/argument_parser.h"
#include "proto/endpoint/launch.h"

static int run(struct invocation *in, struct error *err)
{
	AUTO(freep) char *path = xasprintf("%s/kolu-web", launch_directory());

	if (access(path, F_OK) < 0)
		return FAIL(
		        err, ERR_NOT_INSTALLED,
		        "there is no %.700s. It is built where Node.js and npm are; to see this "
		        "host from another, add it there with `kolu host add`",
		        path);
	return launch_exec("kolu-web", in->argv, err);
}

COMMAND(web, GROUP_REMOTE, 10) = {
	.words = { "[url | enrol | logins | revoke LOGIN]", .max = 2 },
	.summary = "Serve the terminals to a browser, and print the address that logs in",
	.details = "Beyond this machine it needs TLS and one-time codes. url prints the address "
	           "again.\n"
	           "enrol pairs an authenticator app. logins lists the browsers that are logged "
	           "in, and\n"
	           "revoke logs one out. The flags' defaults are in the config file, under [web].",
	.example = "kolu web --port 0",
	.flags = FLAGS({ "bind", "ADDRESS", "listen there (default 127.0.0.1)", false },
	               { "port", "N", "default 7681; 0 picks a free one", false },
	               { "tls", NULL, "serve HTTPS, with a self-signed certificate", false },
	               { "tls-cert", "FILE", "serve HTTPS with this chain, in PEM", false },
	               { "tls-key", "FILE", "and this key", false },
	               { "origin", "URL", "also answer as this, behind a proxy or a tunnel", true },
	               { "verbose", NULL, "log each request", false },
	               { "all", NULL, "revoke every login, and change the token", false },
	               JSON_FLAG),
	.run = run,
};
