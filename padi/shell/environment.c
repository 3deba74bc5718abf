#include "padi/shell/environment.h"

#include <pwd.h>
#include <unistd.h>

#include "proto/base/build.h"
#include "proto/endpoint/login.h"

static const char *const PASSED[] = {
	"HOME",
	"USER",
	"LOGNAME",
	"PATH",
	"SHELL",
	"LANG",
	"LANGUAGE",
	"LC_ALL",
	"LC_CTYPE",
	"LC_MESSAGES",
	"LC_TIME",
	"LC_NUMERIC",
	"LC_COLLATE",
	"LC_MONETARY",
	"XDG_RUNTIME_DIR",
	"XDG_CONFIG_HOME",
	"XDG_DATA_HOME",
	"XDG_CACHE_HOME",
	"XDG_STATE_HOME",
	"SSH_AUTH_SOCK",
	"DISPLAY",
	"WAYLAND_DISPLAY",
	"XAUTHORITY",
	"DBUS_SESSION_BUS_ADDRESS",
	"TMPDIR",
	NULL,
};

/* What says "you run inside of me". An agent that inherits its parent's takes itself for a
 * subagent, and may keep no transcript. Settings, such as CLAUDE_CONFIG_DIR, are not among them. */
static const char *const MARKERS[] = {
	"TMUX",
	"TMUX_PANE",
	"STY",
	"WINDOW",
	"TERMCAP",
	"ZELLIJ",
	"ZELLIJ_SESSION_NAME",
	"ZELLIJ_PANE_ID",
	"HERDR_*",
	"ABDUCO_SESSION",
	"ABDUCO_SOCKET",
	"KAVAL_*",
	"PADI_*",
	"KOLU_COMMAND_*",
	"KOLU_ZDOTDIR",
	"CLAUDECODE",
	"CLAUDE_CODE_ENTRYPOINT",
	"CLAUDE_CODE_SESSION_ID",
	"CLAUDE_CODE_CHILD_SESSION",
	"CODEX_THREAD_ID",
	"CODEX_SANDBOX",
	"CODEX_SANDBOX_NETWORK_DISABLED",
	"CODEX_CI",
	"GEMINI_CLI",
	"OPENCODE",
	"OPENCODE_PID",
	"NOTIFY_SOCKET",
	"WATCHDOG_USEC",
	"WATCHDOG_PID",
	"LISTEN_FDS",
	"LISTEN_PID",
	"LISTEN_FDNAMES",
	NULL,
};

static struct strv defaults;

void environment_init(void)
{
	const struct passwd *user = getpwuid(geteuid());

	env_set(&defaults, "PATH", "/usr/local/bin:/usr/bin:/bin");
	env_set(&defaults, "HOME", user ? user->pw_dir : "/");
	env_set(&defaults, "SHELL", user && *user->pw_shell ? user->pw_shell : "/bin/sh");
	if (user) {
		env_set(&defaults, "USER", user->pw_name);
		env_set(&defaults, "LOGNAME", user->pw_name);
	}
}

void environment_share_agent(const struct root *root)
{
	AUTO(freep) char *link = login_agent_path(root);

	if (!link)
		return;
	if (access(link, F_OK) < 0)
		login_offer_agent(root);
	setenv("SSH_AUTH_SOCK", link, true);
}

static void fill_gaps(struct strv *env, bool path_only)
{
	for (size_t i = 0; i < (path_only ? 1 : defaults.count); i++) {
		const char *assignment = defaults.items[i];
		AUTO(freep) char *name = xstrndup(assignment, strcspn(assignment, "="));
		const char *present = env_get(env, name);

		if (!present || !*present)
			env_put(env, assignment);
	}
}

static void add_identity(const struct root *root, const char *id, struct strv *env)
{
	AUTO(freep) char *kaval = root_socket_path(root, DAEMON_KAVAL);
	AUTO(freep) char *padi = root_socket_path(root, DAEMON_PADI);
	AUTO(freep) char *tools = xasprintf("%s/bin", root->machine);
	AUTO(freep) char *path = xasprintf("%s:%s", tools, env_get(env, "PATH"));

	env_set(env, "KAVAL_TERMINAL_ID", id);
	env_set(env, "KAVAL_SOCKET", kaval ? kaval : "");
	env_set(env, "PADI_SOCKET", padi ? padi : "");
	env_set(env, "KOLU_PADI_STATE_DIR", root->path);
	env_set(env, "KOLU_TERMINAL_TOOLS_PATH", tools);
	if (strncmp(env_get(env, "PATH"), path, strlen(tools) + 1) != 0)
		env_set(env, "PATH", path);
}

void environment_build(const struct root *root, const struct record *r, char *const *inherited,
                       struct strv *out)
{
	bool whole = r->launch == LAUNCH_RUN;

	for (; *inherited; inherited++)
		if (strchr(*inherited, '=') &&
		    (whole ? !env_matches(*inherited, MARKERS) : env_matches(*inherited, PASSED)))
			strv_add(out, *inherited);
	env_set(out, "TERM", "xterm-256color");
	env_set(out, "COLORTERM", "truecolor");
	env_set(out, "TERM_PROGRAM", "kolu");
	env_set(out, "TERM_PROGRAM_VERSION", build_version);
	env_set(out, "VTE_VERSION", "7603");
	for (size_t i = 0; i < r->env.count; i++)
		env_put(out, r->env.items[i]);
	fill_gaps(out, whole);
	add_identity(root, r->id, out);
}
