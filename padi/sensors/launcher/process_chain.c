#include "padi/sensors/launcher/process_chain.h"

#include <unistd.h>

#include "padi/base/text.h"
#include "padi/sensors/launcher/confinement_compare.h"
#include "padi/sensors/launcher/shell_text_parser.h"

enum { DEPTH_MAX = 64 };

bool process_chain_is_runner(const char *path)
{
	return word_in(basename(path),
	               "npm npx pnpm pnpx yarn bun bunx corepack npm-cli.js npx-cli.js "
	               "pnpm.cjs yarn.js mise asdf volta fnm nvm nvm-exec nodenv kolu");
}

/* npm sets a title such as "npm exec codex", so only the first word is compared. */
static bool runs_a_runner(const struct strv *argv)
{
	AUTO(freep) char *first = xstrndup(argv->items[0], strcspn(argv->items[0], " "));

	return process_chain_is_runner(first) ||
	       (streq(basename(first), "node") && argv->count > 1 &&
	        process_chain_is_runner(argv->items[1]));
}

/* The agent first, the root last. Returns 0 if the root is not an ancestor. */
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

/* The process that a new shell would inherit from: the keeper or, if the root process has outlived
 * its keeper, padi. */
static pid_t find_spawner(pid_t root)
{
	struct process_stat own, parent;

	return process_stat(root, &own) == 0 && process_stat(own.parent, &parent) == 0 &&
	                       streq(parent.name, "pty-keeper")
	               ? own.parent
	               : getpid();
}

/* The root process is checked too, since `exec` may have put any program in its place. */
static const char *find_restriction(pid_t pid, pid_t root, unsigned aspects)
{
	const char *found = confinement_difference(pid, root, aspects);

	return found ? found
	             : confinement_difference(pid, find_spawner(root),
	                                      aspects & ~(unsigned)CONFINEMENT_RESOURCES);
}

void process_chain_read(struct process root, const struct agent_process *proc,
                        struct process_chain *out)
{
	struct process ancestors[DEPTH_MAX];
	size_t count = list_ancestors(root, proc->outer.pid, ancestors);
	AUTO(strv_free) struct strv parent_argv = { 0 };

	for (size_t i = count; i-- > 0;) {
		pid_t pid = ancestors[i].pid;
		struct strv argv = { 0 };
		bool is_retitled = process_read_strings(pid, "cmdline", PROCESS_STRINGS_MAX, &argv);
		/* A subshell has its parent's arguments. */
		bool is_nested = pid != root.pid && shell_text_is_interactive(&argv) &&
		                 !strv_same(&argv, &parent_argv);

		if (!out->leader.pid) {
			const char *code = shell_text_code(&argv);
			/* A security module or PAM may change a supervisor's label and cgroup. */
			unsigned aspects = confinement_is_supervisor(pid) ? CONFINEMENT_ISOLATION
			                                                  : CONFINEMENT_ALL;

			out->restriction = find_restriction(pid, root.pid, aspects);
			out->is_root_confined = out->restriction && pid == root.pid;
			if (!i || out->restriction || !argv.count ||
			    !(code || shell_text_is_interactive(&argv) || runs_a_runner(&argv))) {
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
		out->is_shell_inside |= out->leader.pid && shell_text_is_interactive(&argv);
		strv_free(&parent_argv);
		parent_argv = argv;
	}
	out->leader_is_agent = out->leader.pid == proc->outer.pid;
	out->is_agent_wrapper =
	        confinement_difference(proc->inner.pid, proc->outer.pid, CONFINEMENT_ALL);
	out->is_agent_confined = out->restriction ||
	                         find_restriction(proc->outer.pid, root.pid, CONFINEMENT_ALL) ||
	                         out->is_agent_wrapper;
}

void process_chain_free(struct process_chain *c)
{
	strv_free(&c->argv);
	strv_free(&c->env);
	strv_free(&c->code);
}
