#include "padi/shell/environment.h"

#include <pwd.h>
#include <unistd.h>

#include "padi/base/definitions.h"
#include "padi/base/state_root.h"
#include "padi/base/text.h"
#include "proto/endpoint/login_env.h"
#include "proto/endpoint/tmux_paths.h"
#include "proto/lib/build.h"

/* Every terminal gets these from its caller, and its record keeps them for a wake. Each is named in
 * full because they are stored, and people pass secrets through ssh as LC_ANYTHING. */
static const char *const LASTING_VARIABLES[] = {
	"HOME",          "USER",           "LOGNAME",        "PATH",        "SHELL",
	"LANG",          "LANGUAGE",       "LC_ALL",         "LC_CTYPE",    "LC_MESSAGES",
	"LC_TIME",       "LC_NUMERIC",     "LC_COLLATE",     "LC_MONETARY", "XDG_CONFIG_HOME",
	"XDG_DATA_HOME", "XDG_CACHE_HOME", "XDG_STATE_HOME", "ZDOTDIR",     NULL,
};

/* Every terminal gets these too. They belong to a login, so a wake takes its own caller's. */
static const char *const LOGIN_VARIABLES[] = {
	"XDG_RUNTIME_DIR",          "SSH_AUTH_SOCK", "DISPLAY", "WAYLAND_DISPLAY", "XAUTHORITY",
	"DBUS_SESSION_BUS_ADDRESS", "TMPDIR",        NULL,
};

/* These tell a program that it runs inside a multiplexer, kolu or a service. */
static const char *const NESTING_MARKERS[] = {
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
	"NOTIFY_SOCKET",
	"WATCHDOG_USEC",
	"WATCHDOG_PID",
	"LISTEN_FDS",
	"LISTEN_PID",
	"LISTEN_FDNAMES",
	NULL,
};

/* These say which terminal emulator this is, or how its window looks. A program that believed them
 * would send pictures and commands that kaval does not pass on. */
static const char *const OUTER_TERMINAL[] = {
	"ALACRITTY_*",
	"CMUX_*",
	"COLORFGBG",
	"COLUMNS",
	"CONTOUR_PROFILE",
	"EAT_SHELL_INTEGRATION_DIR",
	"EMACS_VTERM_PATH",
	"GHOSTTY_*",
	"GNOME_TERMINAL_*",
	"GUAKE_TAB_UUID",
	"INSIDE_EMACS",
	"ITERM_*",
	"KITTY_*",
	"KONSOLE_*",
	"LC_TERMINAL",
	"LC_TERMINAL_VERSION",
	"LINES",
	"MLTERM",
	"NVIM",
	"PTYXIS_*",
	"TERMINAL_EMULATOR",
	"TERMINAL_NAME",
	"TERMINAL_VERSION_*",
	"TERMINATOR_*",
	"TERMINOLOGY",
	"TERM_FEATURES",
	"TERM_SESSION_ID",
	"TILIX_ID",
	"VIM_TERMINAL",
	"VSCODE_INJECTION",
	"VSCODE_NONCE",
	"VSCODE_SHELL_INTEGRATION",
	"WARP_HONOR_PS1",
	"WARP_IS_LOCAL_SHELL_SESSION",
	"WEZTERM_*",
	"WINDOWID",
	"WT_PROFILE_ID",
	"WT_SESSION",
	"XTERM_*",
	"ZED_TERM",
	NULL,
};

/* These name the terminal's device even when they are out of date, as under tmux. */
static const char *const DEVICE_NAMES[] = { "GPG_TTY", "SSH_TTY", "TTY", NULL };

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

void environment_link_ssh_agent(void)
{
	AUTO(freep) char *link = login_agent_path(&state_root);

	if (!link)
		return;
	if (access(link, F_OK) < 0)
		login_export_agent(&state_root);
	setenv("SSH_AUTH_SOCK", link, true);
}

static void add_defaults(struct strv *env, bool path_only)
{
	for (size_t i = 0; i < (path_only ? 1 : defaults.count); i++) {
		const char *assignment = defaults.items[i];
		AUTO(freep) char *name = env_name_dup(assignment);
		const char *present = env_get(env, name);

		if (!present || !*present)
			env_put(env, assignment);
	}
}

/* The caller may be in a terminal with --tmux, of this state root or another. */
static void remove_tmux_from_path(struct strv *env)
{
	AUTO(freep) char *path = xstrdup(env_get(env, "PATH"));
	AUTO(buf_free) struct buf kept = { 0 };

	for (char *rest = path, *folder; (folder = strsep(&rest, ":"));)
		if (!streq(basename(folder), TMUX_TOOLS_FOLDER))
			buf_printf(&kept, ":%s", folder);
	env_set(env, "PATH", buf_str(&kept) + (kept.len > 0));
}

static void add_identity(const struct record *r, struct strv *env)
{
	AUTO(freep) char *kaval = root_socket_path(&state_root, DAEMON_KAVAL);
	AUTO(freep) char *padi = root_socket_path(&state_root, DAEMON_PADI);
	AUTO(freep)
	char *tools =
	        xasprintf("%s/%s", state_root.machine, r->has_tmux ? TMUX_TOOLS_FOLDER : "bin");
	AUTO(freep) char *path = xasprintf("%s:%s", tools, env_get(env, "PATH"));

	env_set(env, "KAVAL_TERMINAL_ID", r->id);
	env_set(env, "KAVAL_SOCKET", kaval ? kaval : "");
	env_set(env, "PADI_SOCKET", padi ? padi : "");
	env_set(env, "KOLU_PADI_STATE_DIR", state_root.path);
	env_set(env, "KOLU_TERMINAL_TOOLS_PATH", tools);
	if (strncmp(env_get(env, "PATH"), path, strlen(tools) + 1) != 0)
		env_set(env, "PATH", path);
}

/* Set PWD, by which a shell shows its directory through the symbolic links that led there. An
 * unchecked path is given only to a shell, as a shell ignores a PWD that is not its directory. */
static void add_logical_directory(const struct record *r, struct strv *env)
{
	const char *path = env_get(&r->inherited, "PWD");

	if (!path && record_has_shell(r))
		path = r->start_directory ? r->start_directory : env_get(env, "HOME");
	if (path)
		env_set(env, "PWD", path);
}

void environment_take_device_names(const struct record *r, pid_t caller, struct strv *env,
                                   struct strv *names)
{
	AUTO(freep) char *link = xasprintf("/proc/%d/fd/0", caller);
	AUTO(strv_free) struct strv before = *env;
	char device[64] = "";
	bool has_device = readlink(link, device, sizeof device - 1) > 0 &&
	                  (starts_with(device, "/dev/pts/") || starts_with(device, "/dev/tty"));

	*env = (struct strv){ 0 };
	for (size_t i = 0; i < before.count; i++) {
		const char *assignment = before.items[i];
		size_t len = strcspn(assignment, "=");
		const char *value = assignment + len + 1;
		bool is_device = env_matches(assignment, DEVICE_NAMES)
		                         ? starts_with(value, "/dev/")
		                         : has_device && streq(value, device);

		if (is_device && !strv_has(&r->env, assignment))
			strv_take(names, xstrndup(assignment, len));
		else
			strv_add(env, assignment);
	}
}

/* An agent that inherits another's markers takes itself for a subagent, and may keep no transcript.
 * Settings, such as CLAUDE_CONFIG_DIR, are not markers. */
static bool is_marker(const char *assignment)
{
	AUTO(freep) char *name = env_name_dup(assignment);

	return env_matches(assignment, NESTING_MARKERS) || definitions_have_marker(name);
}

void environment_build(const struct record *r, char *const *inherited, struct strv *out)
{
	bool keeps_all = r->launch == LAUNCH_RUN || r->launch == LAUNCH_PANE;

	for (; *inherited; inherited++)
		if (strchr(*inherited, '=') &&
		    (keeps_all ? !is_marker(*inherited) && !env_matches(*inherited, OUTER_TERMINAL)
		               : env_matches(*inherited, LASTING_VARIABLES) ||
		                         env_matches(*inherited, LOGIN_VARIABLES)))
			strv_add(out, *inherited);
	env_set(out, "TERM", "xterm-256color");
	env_set(out, "COLORTERM", "truecolor");
	env_set(out, "TERM_PROGRAM", "kolu");
	env_set(out, "TERM_PROGRAM_VERSION", build_version);
	env_set(out, "VTE_VERSION", "7603");
	for (size_t i = 0; i < r->env.count; i++)
		env_put(out, r->env.items[i]);
	if (env_get(out, "PATH"))
		remove_tmux_from_path(out);
	add_defaults(out, keeps_all);
	add_logical_directory(r, out);
	add_identity(r, out);
}

void environment_save(struct record *r, const struct strv *env)
{
	strv_free(&r->inherited);
	for (size_t i = 0; i < env->count; i++)
		if (env_matches(env->items[i], LASTING_VARIABLES) ||
		    starts_with(env->items[i], "PWD="))
			strv_add(&r->inherited, env->items[i]);
}
