#include "padi/git/command.h"

#include <errno.h>
#include <unistd.h>

#include "padi/git/remote.h"
#include "proto/lib/utf8.h"

enum { RACE_TRIES = 20, RACE_PAUSE_US = 50000, COMPLAINT_MAX = 600 };

/* A padi that was started from a hook or an alias has these. */
static const char *const MISLEADING[] = {
	"GIT_DIR",
	"GIT_WORK_TREE",
	"GIT_IMPLICIT_WORK_TREE",
	"GIT_COMMON_DIR",
	"GIT_INDEX_FILE",
	"GIT_OBJECT_DIRECTORY",
	"GIT_ALTERNATE_OBJECT_DIRECTORIES",
	"GIT_NAMESPACE",
	"GIT_PREFIX",
	"GIT_CONFIG",
	"GIT_CONFIG_PARAMETERS",
	"GIT_CEILING_DIRECTORIES",
	"GIT_LITERAL_PATHSPECS",
	"GIT_GLOB_PATHSPECS",
	"GIT_NOGLOB_PATHSPECS",
	"GIT_ICASE_PATHSPECS",
	"GIT_DIFF_OPTS",
	"GIT_TRACE*",
	"GH_REPO",
	"GH_FORCE_TTY",
	"GH_DEBUG",
	"CLICOLOR_FORCE",
	NULL,
};

static const char *const QUIETING[] = {
	"GIT_TERMINAL_PROMPT=0", "GIT_ASKPASS=",         "SSH_ASKPASS_REQUIRE=never",
	"GCM_INTERACTIVE=never", "GH_PROMPT_DISABLED=1", "GH_NO_UPDATE_NOTIFIER=1",
};

void git_environment(const struct strv *inherited, struct strv *out)
{
	for (char *const *each = inherited ? inherited->items : environ; each && *each; each++)
		if (!env_matches(*each, MISLEADING))
			strv_add(out, *each);
	for (size_t i = 0; i < COUNT(QUIETING); i++)
		env_put(out, QUIETING[i]);
}

/* git trips over a worktree that another git is in the middle of adding. */
static bool met_half_made_worktree(struct child_result *result)
{
	const char *text = result->status ? strstr(buf_str(&result->err), "worktrees/") : NULL;

	return text && (strstr(text, "/commondir") || strstr(text, "/HEAD"));
}

/* On one line, and without credentials. */
static void complain(const char *verb, struct child_result *result, struct error *err)
{
	AUTO(freep) char *said = remote_redact(buf_str(&result->err));
	AUTO(buf_free) struct buf line = { 0 };
	size_t len = strlen(said);

	while (len && said[len - 1] == '\n')
		len--;
	utf8_printable(&line, bytes_skip((struct bytes){ (uint8_t *)said, len },
	                                 len > COMPLAINT_MAX ? len - COMPLAINT_MAX : 0));
	if (line.len)
		error_set(err, ERR_GIT_FAILED, "git %s failed: %s", verb, buf_str(&line));
	else
		error_set(err, ERR_GIT_FAILED, "git %s failed with status %d", verb,
		          result->status);
}

static int explain(int rc, const struct child_request *r, const char *verb, struct error *err)
{
	if (rc == -ENOENT)
		return FAIL(err, ERR_GIT_MISSING, "git is not on the PATH; install it");
	if (rc == -ETIMEDOUT)
		return FAIL(err, ERR_GIT_TIMEOUT, "git %s did not finish in %g s", verb,
		            (double)r->timeout_ms / 1000);
	if (rc == -EFBIG)
		return FAIL(err, ERR_TOO_LARGE, "git %s printed more than %zu MiB", verb,
		            r->output_max / MIB);
	errno = -rc;
	return FAIL_SYSTEM(err, "cannot run git in %s", r->directory);
}

int git_exec(const struct child_request *how, const char *const *options, const char *const *words,
             struct child_result *result, struct error *err)
{
	AUTO(strv_free) struct strv argv = { 0 };
	struct child_request r = *how;
	const char *verb = *words;

	strv_add(&argv, "git");
	strv_add_all(&argv, (char *const *)options);
	strv_add_all(&argv, (char *const *)words);
	r.argv = (const char *const *)argv.items;
	/* A worktree is made or removed whole, whatever becomes of us. */
	r.ends_with_us = !streq(verb, "worktree") || streq(words[1], "list");
	r.timeout_ms = r.timeout_ms ? r.timeout_ms : GIT_TIMEOUT_MS;
	r.output_max = r.output_max ? r.output_max : GIT_OUTPUT_MAX;

	for (int tries = 1;; tries++) {
		int rc = child_run(&r, result);

		if (rc < 0)
			return explain(rc, &r, verb, err);
		if (tries == RACE_TRIES || !met_half_made_worktree(result))
			break;
		usleep(RACE_PAUSE_US);
	}
	if (result->status)
		complain(verb, result, err);
	return result->status;
}

int git_run(const struct child_request *how, const char *const *words, struct child_result *result,
            struct error *err)
{
	AUTO(strv_free) struct strv env = { 0 };
	struct child_request r = *how;

	git_environment(how->env, &env);
	r.env = &env;
	return git_exec(&r, NULL, words, result, err);
}
