#include "padi/sensors/launcher/chain.h"

#include <unistd.h>

#include "padi/base/command_line.h"
#include "padi/base/text.h"
#include "padi/sensors/launcher/confinement.h"

enum { DEPTH_MAX = 64 };

bool chain_is_runner(const char *name)
{
	return word_in(name, "npm npx pnpm pnpx yarn bun bunx corepack npm-cli.js npx-cli.js "
	                     "pnpm.cjs yarn.js mise asdf volta fnm nvm nvm-exec nodenv kolu");
}

/* npm gives itself a title such as "npm exec codex". */
static bool runs_a_runner(const struct strv *argv)
{
	AUTO(freep) char *first = xstrndup(argv->items[0], strcspn(argv->items[0], " "));

	return chain_is_runner(basename(first)) ||
	       (streq(basename(first), "node") && argv->count > 1 &&
	        chain_is_runner(basename(argv->items[1])));
}

static bool is_shell(const struct strv *argv)
{
	const char *name = argv->count ? basename(argv->items[0]) : "";

	return word_in(name + (*name == '-'), COMMAND_SHELLS);
}

/* The index of a shell's script or code, or argv->count. */
static size_t find_operand(const struct strv *argv, bool *is_code)
{
	size_t i = 1;

	for (; i < argv->count && strchr("-+", *argv->items[i]); i++) {
		const char *flag = argv->items[i];

		*is_code |= flag[0] == '-' && flag[1] != '-' && strchr(flag, 'c');
		i += word_in(flag, "--rcfile --init-file --init-command -C -o +o -O +O");
	}
	return MIN(i, argv->count);
}

const char *chain_shell_code(const struct strv *argv)
{
	bool is_code = false;
	size_t operand = is_shell(argv) ? find_operand(argv, &is_code) : 0;

	return is_code ? argv->items[operand] : NULL;
}

bool chain_is_interactive_shell(const struct strv *argv)
{
	return is_shell(argv) && find_operand(argv, &(bool){ false }) == argv->count;
}

/* The agent first, the root last. Returns 0 if the root is not among its ancestors. */
static size_t list_ancestors(struct process root, pid_t pid, struct process out[static DEPTH_MAX])
{
	struct process_stat stat;

	for (size_t count = 0; count < DEPTH_MAX && process_stat(pid, &stat) == 0;
	     pid = stat.parent) {
		out[count++] = (struct process){ .pid = pid, .start_ticks = stat.start_ticks };
		if (pid == root.pid)
			return stat.start_ticks == root.start_ticks ? count : 0;
	}
	return 0;
}

/* A new shell would be the keeper's child. If the root has outlived its keeper, padi stands in. */
static pid_t find_spawner(pid_t root)
{
	struct process_stat own, parent;

	return process_stat(root, &own) == 0 && process_stat(own.parent, &parent) == 0 &&
	                       streq(parent.name, "pty-keeper")
	               ? own.parent
	               : getpid();
}

/* The root is checked too, since `exec` may have put anything in its place. */
static const char *find_restriction(pid_t pid, pid_t root, unsigned aspects)
{
	const char *found = confinement_difference(pid, root, aspects);

	return found ? found
	             : confinement_difference(pid, find_spawner(root),
	                                      aspects & ~(unsigned)CONFINEMENT_RESOURCES);
}

static unsigned aspects_of(pid_t pid)
{
	/* A security module or PAM may give such a program a label and a control group too. */
	return confinement_is_supervisor(pid) ? CONFINEMENT_ISOLATION : CONFINEMENT_ALL;
}

void chain_read(struct process root, const struct identity *who, struct chain *out)
{
	struct process ancestors[DEPTH_MAX];
	size_t count = list_ancestors(root, who->process.pid, ancestors);
	AUTO(strv_free) struct strv above = { 0 };

	for (size_t i = count; i-- > 0;) {
		pid_t pid = ancestors[i].pid;
		struct strv argv = { 0 };
		bool is_retitled = process_read_strings(pid, "cmdline", PROCESS_STRINGS_MAX, &argv);
		/* A subshell has its parent's arguments. */
		bool is_nested = pid != root.pid && chain_is_interactive_shell(&argv) &&
		                 !strv_same(&argv, &above);

		if (!out->leader.pid) {
			const char *code = chain_shell_code(&argv);

			out->restriction = find_restriction(pid, root.pid, aspects_of(pid));
			out->is_root_confined = out->restriction && pid == root.pid;
			if (!i || out->restriction || !argv.count ||
			    !(code || chain_is_interactive_shell(&argv) || runs_a_runner(&argv))) {
				out->leader = ancestors[i];
				out->parent = i + 1 < count ? ancestors[i + 1].pid : 0;
				out->argv = strv_copy(&argv);
				out->is_retitled = is_retitled;
				process_read_strings(pid, "environ", PROCESS_STRINGS_MAX,
				                     &out->env);
			} else if (code) {
				strv_add(&out->code, code);
			}
		}
		out->has_nested_shell |= is_nested;
		out->is_shell_inside |= out->leader.pid && chain_is_interactive_shell(&argv);
		strv_free(&above);
		above = argv;
	}
	out->is_agent_wrapper =
	        confinement_difference(who->inner.pid, who->process.pid, CONFINEMENT_ALL);
	out->is_agent_confined = out->restriction ||
	                         find_restriction(who->process.pid, root.pid, CONFINEMENT_ALL) ||
	                         out->is_agent_wrapper;
}

void chain_free(struct chain *c)
{
	strv_free(&c->argv);
	strv_free(&c->env);
	strv_free(&c->code);
}
