#include "clients/remote/ssh_command.h"

#include <fcntl.h>
#include <inttypes.h>
#include <sys/stat.h>
#include <time.h>
#include <unistd.h>

#include "proto/endpoint/child.h"
#include "proto/lib/file.h"
#include "proto/lib/hash.h"

#define PLAIN "abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ0123456789._-+@:"

enum {
	HOST_MAX = 255,
	CONNECT_S = 7,
	SETTINGS_MS = 5000,
	SETTINGS_FRESH_S = 60,
	SETTINGS_MAX = 64 * KIB,
	/* A socket path has 107 bytes, less "/", our hash (8), that of ssh (40), and the 17 that
	 * ssh adds while it binds. */
	FOLDER_MAX = 41,
};

/* As scp does, override the settings that are meant for an interactive login. */
static const char *const ALWAYS[] = {
	"-T",
	"-oClearAllForwardings=yes",
	"-oPermitLocalCommand=no",
	"-oRemoteCommand=none",
};

/* Options to add if `ssh -G` prints that line. An older ssh knows neither line nor option. */
static const struct {
	const char *line, *options[2];
} CONDITIONAL[] = {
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

static const char *ssh_program(void)
{
	const char *chosen = getenv("KOLU_SSH");

	return chosen && chosen[strspn(chosen, " ")] ? chosen : "ssh";
}

/* $KOLU_SSH is a shell command, but plain words are split here, which saves starting a shell. */
static void add_program(struct strv *argv)
{
	const char *text = ssh_program();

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

static bool make_private_folder(const char *path)
{
	return strlen(path) <= FOLDER_MAX && !path[strspn(path, PLAIN "/")] &&
	       file_make_private_folder(path);
}

/* The prefix of the paths of this host's control socket and cache; NULL if no folder is private. */
static char *private_path_prefix(const char *host)
{
	const char *runtime = getenv("XDG_RUNTIME_DIR");
	AUTO(freep)
	char *own = runtime && *runtime == '/' ? xasprintf("%s/kolu-ssh", runtime) : NULL;
	AUTO(freep) char *shared = xasprintf("/tmp/kolu-ssh-%u", geteuid());
	AUTO(freep) char *identity = xasprintf("%s %s", ssh_program(), host);
	const char *folder = own && make_private_folder(own) ? own
	                     : make_private_folder(shared)   ? shared
	                                                     : NULL;

	return folder ? xasprintf("%s/%08" PRIx32, folder, (uint32_t)hash_bytes(bytes_of(identity)))
	              : NULL;
}

/* `ssh -G` takes as long as a whole kolu command, so its output is cached for a minute. */
static void read_settings(const char *host, const char *prefix, struct buf *out)
{
	AUTO(freep) char *path = prefix ? xasprintf("%s.settings", prefix) : NULL;
	AUTO(child_result_free) struct child_result result = { 0 };
	AUTO(strv_free) struct strv argv = { 0 };
	struct stat st;

	if (path && stat(path, &st) == 0 && llabs(time(NULL) - st.st_mtime) < SETTINGS_FRESH_S &&
	    file_read(path, SETTINGS_MAX, out) == 0)
		return;
	add_program(&argv);
	strv_add(&argv, "-G");
	/* Otherwise Debian's ssh prints a keepalive of five minutes as if the user had set it. */
	strv_add(&argv, "-oBatchMode=no");
	strv_add(&argv, "--");
	strv_add(&argv, host);
	out->len = 0;
	const struct child_request request = {
		.argv = (const char *const *)argv.items,
		.mode = CHILD_BACKGROUND,
		.timeout_ms = SETTINGS_MS,
		.output_max = MIB,
	};
	bool failed = child_run(&request, &result) < 0 || result.status;
	buf_printf(out, "\n%s", buf_str(&result.out));
	if (!failed && path && file_replace(path, buf_bytes(out)) == 0)
		utimensat(AT_FDCWD, path, NULL, 0); /* also if the content is unchanged */
}

static int64_t configured_connect_s(const char *settings)
{
	static const char KEY[] = "\nconnecttimeout ";
	const char *line = strstr(settings, KEY);

	return line ? MIN(strtoll(line + strlen(KEY), NULL, 10), INT32_MAX) : 0;
}

int64_t ssh_command(const char *host, bool may_prompt, struct strv *argv)
{
	AUTO(freep) char *prefix = private_path_prefix(host);
	AUTO(buf_free) struct buf text = { 0 };

	read_settings(host, prefix, &text);
	const char *settings = buf_str(&text);
	int64_t connect_s = configured_connect_s(settings);

	add_program(argv);
	for (size_t i = 0; i < COUNT(ALWAYS); i++)
		strv_add(argv, ALWAYS[i]);
	for (size_t i = 0; i < COUNT(CONDITIONAL); i++)
		for (size_t k = 0;
		     k < 2 && CONDITIONAL[i].options[k] && strstr(settings, CONDITIONAL[i].line);
		     k++)
			strv_add(argv, CONDITIONAL[i].options[k]);
	if (connect_s <= 0)
		strv_take(argv, xasprintf("-oConnectTimeout=%d", CONNECT_S));
	if (prefix && !strstr(settings, "\ncontrolpath ")) {
		strv_add(argv, "-oControlMaster=auto");
		strv_take(argv, xasprintf("-oControlPath=%s%%C", prefix));
		strv_add(argv, "-oControlPersist=10m");
	}
	if (!may_prompt)
		strv_add(argv, "-oBatchMode=yes");
	strv_add(argv, "--");
	strv_add(argv, host);
	/* Every login shell parses this command alike. The script goes on its stdin. */
	strv_add(argv, "exec /bin/sh");
	return 1000 * (connect_s > 0 ? connect_s : CONNECT_S);
}
