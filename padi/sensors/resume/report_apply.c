#include "padi/sensors/resume/report_apply.h"

#include "padi/base/executable.h"
#include "padi/base/text.h"
#include "padi/sensors/launcher/process_chain.h"
#include "padi/sensors/launcher/secret_filter.h"
#include "padi/sensors/resume/resume_rule.h"

enum { PROCESSES_MAX = 4096 };

static struct process identify(pid_t pid)
{
	struct process_stat stat;

	if (process_stat(pid, &stat) < 0 || stat.state == 'Z')
		return (struct process){ 0 };
	return (struct process){ .pid = pid, .start_ticks = stat.start_ticks };
}

/* The process that calls itself by that pid, among top and its descendants; else pid 0. */
static struct process find_below(struct process top, pid_t reported)
{
	AUTO(process_list_free) struct process_list below = { 0 };

	if (!top.pid || process_gone(top))
		return (struct process){ 0 };
	if (process_namespace_pid(top.pid) == reported)
		return top;
	process_list_descendants(top.pid, PROCESSES_MAX, &below);
	for (size_t i = 0; i < below.count; i++)
		if (process_namespace_pid(below.pids[i]) == reported)
			return identify(below.pids[i]);
	return (struct process){ 0 };
}

/* Returns false if the report is to be ignored. */
static bool change_owner(const struct resume_report *report, struct process owner,
                         const struct start_evidence *evidence, struct saved_program *saved)
{
	/* All that the user runs descends from the shell, so that has no precedence. */
	bool is_shells = evidence->has_shell && saved->owner.pid == evidence->root.pid;
	bool is_owned = saved->name && saved->owner.pid;

	if (!owner.pid || (is_owned && (!report->argv.count ||
	                                (!is_shells && find_below(saved->owner, report->pid).pid))))
		return false;
	struct process job = program_start_find_job(evidence->root, owner);

	if (!job.pid)
		return false;
	if (!process_same(job, saved->start.job)) {
		program_start_free(&saved->start);
		program_start_detect(evidence, job, &saved->start);
	}
	saved->owner = owner;
	saved->reported_pid = report->pid;
	return true;
}

/* The report's directory, unless that is where the user started the program. A sandbox may have
 * given that another path. */
static const char *find_other_directory(const struct resume_report *report,
                                        const struct saved_program *saved)
{
	if (!report->directory)
		return NULL;
	AUTO(freep)
	char *inside = xasprintf("/proc/%d/root%s", saved->owner.pid, report->directory);
	bool is_same = executable_is_same(report->directory, saved->start.directory) ||
	               executable_is_same(inside, saved->start.directory);

	return is_same ? NULL : report->directory;
}

static bool is_confined(struct process root, struct process owner)
{
	AUTO(process_chain_free) struct process_chain chain = { 0 };

	process_chain_read(root, &(struct agent_process){ .outer = owner, .inner = owner }, &chain);
	return chain.is_agent_confined;
}

void resume_report_apply(const struct resume_report *report, const struct start_evidence *evidence,
                         struct saved_program *saved)
{
	struct process sender = find_below(evidence->root, report->pid);
	/* The owner may have ended since it sent the report. */
	bool is_owners = report->pid == saved->reported_pid &&
	                 (!sender.pid || process_same(sender, saved->owner));

	if (is_owners ? report->time < saved->time : !change_owner(report, sender, evidence, saved))
		return;
	saved->time = report->time;
	if (sender.pid)
		saved->is_confined = is_confined(evidence->root, sender);
	saved_program_clear(saved);
	if (!report->argv.count)
		return;
	AUTO(strv_free) struct strv argv = secret_filter_hide(&report->argv, &saved->start.words);
	struct resume_verdict verdict =
	        resume_rule_judge(&saved->start, &argv, find_other_directory(report, saved));

	saved->name = xstrdup(resume_rule_program_name(&argv));
	saved->command = verdict.command;
	saved->refusal = verdict.refusal;
	saved->has_launcher = verdict.has_launcher;
}
