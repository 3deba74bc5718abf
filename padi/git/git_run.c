#include "padi/git/git_run.h"

#include <errno.h>
#include <unistd.h>

#include "padi/git/remote_url.h"
#include "proto/lib/utf8.h"

enum {
	TIMEOUT_MS = 25000,
	MESSAGE_MAX = 600,
	RACE_TRIES = 20,
	RACE_PAUSE_US = 50000,
	CONFIG_TRIES = 5,
	CONFIG_PAUSE_US = 30000,
};

void git_run_environment(const struct strv *inherited, struct strv *out)
{
	/* padi has these if it was started from a git hook or alias. */
	const char *const *removed =
	        WORDS("GIT_DIR", "GIT_WORK_TREE", "GIT_IMPLICIT_WORK_TREE", "GIT_COMMON_DIR",
	              "GIT_INDEX_FILE", "GIT_OBJECT_DIRECTORY", "GIT_ALTERNATE_OBJECT_DIRECTORIES",
	              "GIT_NAMESPACE", "GIT_PREFIX", "GIT_CONFIG", "GIT_CONFIG_PARAMETERS",
	              "GIT_CEILING_DIRECTORIES", "GIT_LITERAL_PATHSPECS", "GIT_GLOB_PATHSPECS",
	              "GIT_NOGLOB_PATHSPECS", "GIT_ICASE_PATHSPECS", "GIT_DIFF_OPTS", "GIT_TRACE*",
	              "GH_REPO", "GH_FORCE_TTY", "GH_DEBUG", "CLICOLOR_FORCE");
	static const char *const NO_PROMPTS[] = {
		"GIT_TERMINAL_PROMPT=0", "GIT_ASKPASS=",         "SSH_ASKPASS_REQUIRE=never",
		"GCM_INTERACTIVE=never", "GH_PROMPT_DISABLED=1", "GH_NO_UPDATE_NOTIFIER=1",
	};

	for (char *const *each = inherited ? inherited->items : environ; each && *each; each++)
		if (!env_matches(*each, removed))
			strv_add(out, *each);
	for (size_t i = 0; i < COUNT(NO_PROMPTS); i++)
		env_put(out, NO_PROMPTS[i]);
}

/* git fails if it reads a worktree that another git is in the middle of adding. */
static bool raced_with_worktree_add(struct child_result *result)
{
	const char *text = result->status ? strstr(buf_str(&result->err), "worktrees/") : NULL;

	return text && (strstr(text, "/commondir") || strstr(text, "/HEAD"));
}

/* The message is the end of git's stderr, on one line and without credentials. */
static void set_exit_error(const char *command, struct child_result *result, struct error *err)
{
	AUTO(freep) char *message = remote_url_redact(buf_str(&result->err));
	AUTO(buf_free) struct buf line = { 0 };
	size_t len = strlen(message);

	while (len && message[len - 1] == '\n')
		len--;
	utf8_printable(&line, bytes_skip((struct bytes){ (uint8_t *)message, len },
	                                 len > MESSAGE_MAX ? len - MESSAGE_MAX : 0));
	if (line.len)
		error_set(err, ERR_GIT_FAILED, "git %s failed: %s", command, buf_str(&line));
	else
		error_set(err, ERR_GIT_FAILED, "git %s failed with status %d", command,
		          result->status);
}

static int fail_to_run(int rc, const struct child_request *r, const char *command,
                       struct error *err)
{
	if (rc == -ENOENT)
		return FAIL(err, ERR_GIT_MISSING, "git is not on the PATH; install it");
	if (rc == -ETIMEDOUT)
		return FAIL(err, ERR_GIT_TIMEOUT, "git %s did not finish in %g s", command,
		            (double)r->timeout_ms / 1000);
	if (rc == -EFBIG)
		return FAIL(err, ERR_TOO_LARGE, "git %s printed more than %zu MiB", command,
		            r->output_max / MIB);
	errno = -rc;
	return FAIL_SYSTEM(err, "cannot run git in %s", r->directory);
}

int git_run_raw(const struct child_request *request, const char *const *options,
                const char *const *words, struct buf *out, struct error *err)
{
	AUTO(child_result_free) struct child_result result = { 0 };
	AUTO(strv_free) struct strv argv = { 0 };
	struct child_request r = *request;
	int rc;

	strv_add(&argv, "git");
	strv_add_all(&argv, (char *const *)options);
	strv_add_all(&argv, (char *const *)words);
	r.argv = (const char *const *)argv.items;
	/* If padi dies, git must still finish adding or removing a worktree. */
	r.ends_with_us = !streq(*words, "worktree") || streq(words[1], "list");
	r.timeout_ms = r.timeout_ms ? r.timeout_ms : TIMEOUT_MS;
	r.output_max = r.output_max ? r.output_max : GIT_RUN_OUTPUT_MAX;

	for (int tries = 1; (rc = child_run(&r, &result)) == 0; tries++) {
		if (tries == RACE_TRIES || !raced_with_worktree_add(&result))
			break;
		usleep(RACE_PAUSE_US);
	}
	if (out) {
		buf_free(out);
		*out = result.out;
		result.out = (struct buf){ 0 };
	}
	if (rc < 0)
		return err ? fail_to_run(rc, &r, *words, err) : -1;
	if (result.status && err)
		set_exit_error(*words, &result, err);
	return result.status;
}

int git_run_output(const struct child_request *request, const char *const *words, struct buf *out,
                   struct error *err)
{
	AUTO(strv_free) struct strv env = { 0 };
	struct child_request r = *request;

	git_run_environment(request->env, &env);
	r.env = &env;
	return git_run_raw(&r, NULL, words, out, err);
}

int git_run(const struct child_request *request, const char *const *words, struct error *err)
{
	return git_run_output(request, words, NULL, err) ? -1 : 0;
}

int git_run_config(const struct child_request *request, const char *const *words, struct error *err)
{
	int status;

	for (int tries = 1;
	     (status = git_run_output(request, words, NULL, err)) > 0 && tries < CONFIG_TRIES;
	     tries++)
		usleep(CONFIG_PAUSE_US);
	return status ? -1 : 0;
}
