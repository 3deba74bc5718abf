#include "clients/remote/ssh.h"

#include <errno.h>
#include <fcntl.h>
#include <inttypes.h>
#include <sys/stat.h>
#include <unistd.h>

#include "clients/remote/helper.h"
#include "proto/lib/clock.h"
#include "proto/lib/file.h"
#include "proto/lib/hash.h"

#define PLAIN "abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ0123456789._-+@:"

enum {
	HOST_MAX = 255,
	CONNECT_S = 7,
	SETTINGS_MS = 5000,
	SETTINGS_FRESH_S = 60,
	SETTINGS_MAX = 64 * KIB,
	/* A socket's 107 bytes, less "/", 8 and 40 of hash, and the 17 that ssh adds as it binds.
	 */
	FOLDER_MAX = 41,
};

/* What scp does too: a config that is meant for logging in must not get in the way. */
static const char *const ALWAYS[] = {
	"-T",
	"-oClearAllForwardings=yes",
	"-oPermitLocalCommand=no",
	"-oRemoteCommand=none",
};

/* By the line of `ssh -G` that calls for each. An older ssh has neither the line nor the option. */
static const struct {
	const char *line, *options[2];
} WHERE[] = {
	{ "\nserveraliveinterval 0\n", { "-oServerAliveInterval=4", "-oServerAliveCountMax=3" } },
	{ "\nloglevel SILENT\n", { "-oLogLevel=ERROR" } },
	{ "\nstdinnull yes\n", { "-oStdinNull=no" } },
	{ "\nforkafterauthentication yes\n", { "-oForkAfterAuthentication=no" } },
	{ "\nsessiontype none\n", { "-oSessionType=default" } },
};

int ssh_check_host(const char *host, struct error *err)
{
	const char *at = strrchr(host, '@');

	if (*host == '-' || (at && at[1] == '-'))
		return FAIL(
		        err, ERR_USAGE,
		        "a host's name cannot start with a dash; options for ssh go in its config "
		        "or in KOLU_SSH");
	if (!*host || at == host || (at && !at[1]) || strlen(host) > HOST_MAX ||
	    host[strspn(host, PLAIN "%")])
		return FAIL(
		        err, ERR_USAGE,
		        "'%.80s' is no host: give an alias from your ssh config, or user@host, in "
		        "letters, digits and . _ - + : %%",
		        host);
	return 0;
}

static const char *chosen_program(void)
{
	const char *chosen = getenv("KOLU_SSH");

	return chosen && chosen[strspn(chosen, " ")] ? chosen : "ssh";
}

/* It is a shell command, but plain words need no shell. */
static void add_program(struct strv *argv)
{
	const char *text = chosen_program();

	if (text[strspn(text, PLAIN " /")]) {
		strv_add(argv, "/bin/sh");
		strv_add(argv, "-c");
		strv_take(argv, xasprintf("%s \"$@\"", text));
		strv_add(argv, "KOLU_SSH");
		return;
	}
	for (size_t len; *(text += strspn(text, " ")); text += len) {
		len = strcspn(text, " ");
		strv_take(argv, xstrndup(text, len));
	}
}

static bool claim_folder(const char *path)
{
	struct stat st;

	return strlen(path) <= FOLDER_MAX && !path[strspn(path, PLAIN "/")] &&
	       (mkdir(path, 0700) == 0 || errno == EEXIST) && lstat(path, &st) == 0 &&
	       S_ISDIR(st.st_mode) && st.st_uid == geteuid() && !(st.st_mode & 077);
}

/* How the names of this host's files begin. NULL if no folder is ours alone. */
static char *private_stem(const char *host)
{
	const char *runtime = getenv("XDG_RUNTIME_DIR");
	AUTO(freep)
	char *own = runtime && *runtime == '/' ? xasprintf("%s/kolu-ssh", runtime) : NULL;
	AUTO(freep) char *shared = xasprintf("/tmp/kolu-ssh-%u", geteuid());
	AUTO(freep) char *identity = xasprintf("%s %s", chosen_program(), host);
	const char *folder = own && claim_folder(own) ? own : claim_folder(shared) ? shared : NULL;

	return folder ? xasprintf("%s/%08" PRIx32, folder, (uint32_t)hash_bytes(bytes_of(identity)))
	              : NULL;
}

/* Asking costs as much as a whole command, so the answer is kept for a minute. */
static void read_settings(const char *host, const char *stem, struct buf *out)
{
	AUTO(freep) char *path = stem ? xasprintf("%s.settings", stem) : NULL;
	AUTO(strv_free) struct strv argv = { 0 };
	struct stat st;

	if (path && stat(path, &st) == 0 && llabs(time(NULL) - st.st_mtime) < SETTINGS_FRESH_S &&
	    file_read(path, SETTINGS_MAX, out) == 0)
		return;
	add_program(&argv);
	strv_add(&argv, "-G");
	/* Or Debian's ssh shows a keepalive of five minutes as if it were the user's own. */
	strv_add(&argv, "-oBatchMode=no");
	strv_add(&argv, "--");
	strv_add(&argv, host);
	out->len = 0;
	buf_byte(out, '\n');
	struct helper_plan plan = { .argv = argv.items, .fds = { -1, -1, -1 }, .detached = true };
	if (helper_ask(plan, clock_now_ms() + SETTINGS_MS, out) != 0 || !path)
		return;
	if (file_replace(path, buf_bytes(out)) == 0)
		utimensat(AT_FDCWD, path, NULL, 0); /* it is fresh even if it is the same */
}

static int64_t own_connect_s(const char *settings)
{
	static const char KEY[] = "\nconnecttimeout ";
	const char *line = strstr(settings, KEY);

	return line ? MIN(strtoll(line + strlen(KEY), NULL, 10), INT32_MAX) : 0;
}

int64_t ssh_command(const char *host, bool may_ask, struct strv *argv)
{
	AUTO(freep) char *stem = private_stem(host);
	AUTO(buf_free) struct buf text = { 0 };

	read_settings(host, stem, &text);
	const char *settings = buf_str(&text);
	int64_t connect_s = own_connect_s(settings);

	add_program(argv);
	for (size_t i = 0; i < COUNT(ALWAYS); i++)
		strv_add(argv, ALWAYS[i]);
	for (size_t i = 0; i < COUNT(WHERE); i++)
		for (size_t k = 0; k < 2 && WHERE[i].options[k] && strstr(settings, WHERE[i].line);
		     k++)
			strv_add(argv, WHERE[i].options[k]);
	if (connect_s <= 0)
		strv_take(argv, xasprintf("-oConnectTimeout=%d", CONNECT_S));
	if (stem && !strstr(settings, "\ncontrolpath ")) {
		strv_add(argv, "-oControlMaster=auto");
		strv_take(argv, xasprintf("-oControlPath=%s%%C", stem));
		strv_add(argv, "-oControlPersist=10m");
	}
	if (!may_ask)
		strv_add(argv, "-oBatchMode=yes");
	strv_add(argv, "--");
	strv_add(argv, host);
	/* Every login shell reads this alike. What varies goes on its input. */
	strv_add(argv, "exec /bin/sh");
	return 1000 * (connect_s > 0 ? connect_s : CONNECT_S);
}
