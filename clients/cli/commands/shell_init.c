/* `kolu shell-init`. What it prints must go on working in a shell that outlives kolu's removal. */
#include "clients/cli/daemons.h"
#include "clients/cli/setup/startup.h"
#include "clients/common/output.h"
#include "clients/remote/bundle/bundle.h"
#include "proto/agents/catalog.h"
#include "proto/config/config.h"
#include "proto/endpoint/login_env.h"

/* An alias that names a path would bypass the function, so the alias itself is wrapped. The
 * functions are defined by eval, which keeps zsh and bash from expanding that alias in their
 * names. */
static void script_for_bourne(enum shell shell, const char *kolu, const char *agents,
                              struct buf *out)
{
	bool zsh = shell == SHELL_ZSH;

	buf_printf(out,
	           "__kolu_launch() {\n"
	           "\tif [ -x %s ] && [ -t 0 ] && %s \"$1\" >/dev/null 2>&1; then\n"
	           "\t\t%s run -- \"$@\"\n"
	           "\telse\n"
	           "\t\tcommand \"$@\"\n"
	           "\tfi\n"
	           "}\n"
	           "case $- in *i*)\n"
	           "\tfor __kolu_agent in%s; do\n"
	           "\t\t__kolu_alias=${%s[$__kolu_agent]-}\n"
	           "\t\tcase $__kolu_alias in\n"
	           "\t\t/* | '~/'*) alias \"$__kolu_agent=__kolu_launch $__kolu_alias\" ;;\n"
	           "\t\tesac\n"
	           "\t\ttypeset -f \"$__kolu_agent\" >/dev/null ||\n"
	           "\t\t\teval \"function $__kolu_agent { __kolu_launch $__kolu_agent "
	           "\\\"\\$@\\\"; }\"\n"
	           "\tdone\n"
	           "\tunset __kolu_agent __kolu_alias\n"
	           "esac\n",
	           kolu, zsh ? "whence -p" : "type -P", kolu, agents,
	           zsh ? "aliases" : "BASH_ALIASES");
}

static void script_for_fish(const char *kolu, const char *agents, struct buf *out)
{
	buf_printf(
	        out,
	        "function __kolu_launch\n"
	        "\tif test -x %s; and isatty stdin; and command -q $argv[1]\n"
	        "\t\t%s run -- $argv\n"
	        "\telse\n"
	        "\t\tcommand $argv\n"
	        "\tend\n"
	        "end\n"
	        "if status is-interactive\n"
	        "\tfor __kolu_agent in%s\n"
	        "\t\tfunctions -q $__kolu_agent\n"
	        "\t\tor eval \"function $__kolu_agent; __kolu_launch $__kolu_agent \\$argv; end\"\n"
	        "\tend\n"
	        "\tset -e __kolu_agent\n"
	        "\ttrue\n"
	        "end\n",
	        kolu, kolu, agents);
}

static void add_wrappers(enum shell shell, struct buf *out)
{
	AUTO(freep) char *path = bundle_stable_path();
	AUTO(buf_free) struct buf kolu = { 0 }, agents = { 0 };
	AUTO(config_free) struct config config = { 0 };

	config_load(&config);
	for (size_t i = 0; i < config.problems.count; i++)
		output_complaint("%s", config.problems.items[i]);
	struct strv *names = &config.values[CONFIG_SHELL_AGENTS].words;

	AUTO(freep) char *folder = catalog_folder();

	/* A mistake in a definition is not reported here, as this runs at the start of every shell.
	 */
	if (!config.values[CONFIG_SHELL_AGENTS].line)
		catalog_list_programs(folder, names);
	for (size_t i = 0; i < names->count; i++)
		buf_printf(&agents, " '%s'", names->items[i]);
	shell_quote(shell, path, &kolu);
	if (shell == SHELL_FISH)
		script_for_fish(buf_str(&kolu), buf_str(&agents), out);
	else
		script_for_bourne(shell, buf_str(&kolu), buf_str(&agents), out);
}

static void display_variables(enum shell shell, const struct root *root, struct buf *out)
{
	AUTO(strv_free) struct strv variables = { 0 };
	bool fish = shell == SHELL_FISH;

	login_display(root, &variables);
	for (size_t i = 0; i < variables.count; i++) {
		const char *name = variables.items[i], *equals = strchr(name, '=');

		if (equals) {
			buf_printf(out,
			           fish ? "set -gx %.*s " : "export %.*s=", (int)(equals - name),
			           name);
			shell_quote(shell, equals + 1, out);
		} else {
			buf_printf(out, fish ? "set -eg %s; true" : "unset %s", name);
		}
		buf_byte(out, '\n');
	}
}

static int run(struct invocation *in, struct error *err)
{
	enum shell shell = shell_named(in->words.items[0]);
	AUTO(buf_free) struct buf script = { 0 };

	if (shell == SHELLS)
		return FAIL(err, ERR_USAGE, "shell-init knows bash, zsh and fish, not '%.60s'",
		            in->words.items[0]);
	if (flag_value(in, "display")) {
		const struct root *root = daemons_root(in, err);

		if (!root)
			return -1;
		display_variables(shell, root, &script);
	} else {
		add_wrappers(shell, &script);
	}
	output_write(buf_bytes(&script));
	return 0;
}

COMMAND(shell_init, GROUP_DAEMONS, 60) = {
	.name = "shell-init",
	.words = { "SHELL", .min = 1, .max = 1 },
	.summary = "Print the shell code that makes coding agents durable by default",
	.details = "SHELL is bash, zsh or fish. Typing an agent's name then runs it under `kolu "
	           "run`.\n"
	           "The names are those of `kolu agents`, or [shell] agents in the config file.\n"
	           "`kolu setup` offers to add this to your start-up file.",
	.example = "eval \"$(kolu shell-init bash)\"",
	.flags = FLAGS({ "display", NULL,
	                 "print instead the display variables of the latest attach", false }),
	.run = run,
};
