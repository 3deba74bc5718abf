#include "padi/git/config_allowlist.h"

#include <fnmatch.h>

#include "padi/git/git_run.h"
#include "padi/git/porcelain.h"
#include "padi/git/remote_url.h"

/* Add a key only if no value of it can make git, git-lfs or gh start a program or write a file.
 * Includes need no entry, as the listing already has the settings that they bring in. */
static const char *const ALLOWED[] = {
	/* How the repository is stored. */
	"core.repositoryformatversion", "core.bare", "core.commitgraph", "core.multipackindex",
	"core.usereplacerefs", "extensions.compatobjectformat", "extensions.noop",
	"extensions.noop-v1", "extensions.objectformat", "extensions.preciousobjects",
	"extensions.refstorage", "extensions.relativeworktrees", "extensions.submodulepathconfig",
	/* Which files count as changed. */
	"attr.tree", "core.attributesfile", "core.autocrlf", "core.checkstat", "core.eol",
	"core.excludesfile", "core.filemode", "core.ignorecase", "core.ignorestat",
	"core.precomposeunicode", "core.sparsecheckout", "core.sparsecheckoutcone", "core.symlinks",
	"core.trustctime", "diff.ignoresubmodules", "diff.renamelimit", "diff.renames",
	"sparse.expectfilesoutsideofpatterns", "status.renamelimit", "status.renames",
	"status.showuntrackedfiles", "submodule.*.ignore",
	/* How fast that is found. */
	"core.preloadindex", "core.untrackedcache", "feature.manyfiles", "index.sparse",
	"index.threads",
	/* What a diff looks like. */
	"core.bigfilethreshold", "diff.*.algorithm", "diff.*.binary", "diff.*.funcname",
	"diff.*.xfuncname", "diff.indentheuristic",
	/* Upstreams and pull requests. The URLs are only read: every transport is off. */
	"branch.*.merge", "branch.*.pushremote", "branch.*.remote", "push.default",
	"remote.*.fetch", "remote.*.gh-resolved", "remote.*.push", "remote.*.pushurl",
	"remote.*.url", "remote.pushdefault", "url.*.insteadof", "url.*.pushinsteadof", NULL
};

/* git can read a repository without these. Any other extension may change what its files mean. */
static const char *const OPTIONAL_EXTENSIONS[] = { "extensions.partialclone",
	                                           "extensions.worktreeconfig", NULL };

/* What `git lfs install --local` writes. It means the user's own git-lfs, found on the PATH. */
static const char *const STANDARD_LFS[][2] = {
	{ "filter.lfs.clean", "git-lfs clean -- %f" },
	{ "filter.lfs.process", "git-lfs filter-process" },
	{ "filter.lfs.process", "git-lfs filter-process --skip" },
};

static bool matches(const char *key, const char *const *patterns)
{
	while (*patterns && fnmatch(*patterns, key, 0) != 0)
		patterns++;
	return *patterns;
}

static bool is_standard_lfs(const char *key, const char *value)
{
	for (size_t i = 0; i < COUNT(STANDARD_LFS); i++)
		if (streq(key, STANDARD_LFS[i][0]) && streq_ptr(value, STANDARD_LFS[i][1]))
			return true;
	return false;
}

static bool user_sets_the_same(struct bytes listing, const char *key, const char *value)
{
	bool same = false;

	/* The user's entries come first. */
	for (struct config_entry e; porcelain_config_entry(&listing, &e) && !e.from_repository;)
		if (bytes_equal(e.key, bytes_of(key)))
			same = streq_ptr(e.value, value);
	return same;
}

/* The part of key between its first and last dots, or NULL. The caller frees. */
static char *subsection_of(const char *key)
{
	const char *first = strchr(key, '.'), *last = strrchr(key, '.');

	return first == last ? NULL : xstrndup(first + 1, (size_t)(last - first - 1));
}

static void write_quoted(struct buf *file, const char *text)
{
	AUTO(freep) char *redacted = remote_url_redact(text);

	buf_byte(file, '"');
	for (const char *c = redacted; *c; c++) {
		if (strchr("\"\\\n", *c))
			buf_byte(file, '\\');
		buf_byte(file, *c == '\n' ? 'n' : (uint8_t)*c);
	}
	buf_byte(file, '"');
}

static void write_entry(struct buf *file, const char *key, const char *value)
{
	AUTO(freep) char *subsection = subsection_of(key);

	buf_printf(file, "[%.*s%s", (int)strcspn(key, "."), key, subsection ? " " : "");
	if (subsection)
		write_quoted(file, subsection);
	buf_printf(file, "]\n%s%s", strrchr(key, '.') + 1, value ? " = " : "");
	if (value)
		write_quoted(file, value);
	buf_byte(file, '\n');
}

int config_allowlist_apply(struct bytes listing, struct buf *file, struct strv *dropped_filters,
                           struct error *err)
{
	struct config_entry e;

	for (struct bytes rest = listing; porcelain_config_entry(&rest, &e);) {
		AUTO(freep) char *key = xstrndup((const char *)e.key.ptr, e.key.len);

		if (!e.from_repository)
			continue;
		if (matches(key, ALLOWED)) {
			write_entry(file, key, e.value);
		} else if (is_standard_lfs(key, e.value)) {
			write_entry(file, key, e.value);
			write_entry(file, "filter.lfs.required", "true");
		} else if (matches(key, WORDS("filter.*.clean", "filter.*.process"))) {
			if (!user_sets_the_same(listing, key, e.value))
				strv_take(dropped_filters, subsection_of(key));
		} else if (starts_with(key, "lfs.extension.")) {
			strv_add(dropped_filters, "lfs");
		} else if (starts_with(key, "extensions.") && !matches(key, OPTIONAL_EXTENSIONS)) {
			return FAIL(err, ERR_GIT_FAILED,
			            "kolu cannot read a repository with %.100s", key);
		}
	}
	return 0;
}
