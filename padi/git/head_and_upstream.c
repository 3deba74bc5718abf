/* libgit2 1.5 leaks 20 KiB each time that a regular expression does not match. So this file avoids
 * its calls on remotes and upstreams, which use them, and reads the config instead. */
#include "padi/git/head_and_upstream.h"

#include "padi/git/libgit2_config.h"
#include "padi/git/remote_url.h"
#include "padi/git/revision.h"

void head_free(struct head *head)
{
	free(head->branch);
	free(head->commit);
	free(head->upstream_ref);
	free(head->upstream_commit);
	free(head->remote);
	free(head->url);
	free(head->pushed_commit);
	*head = (struct head){ 0 };
}

/* Each question goes to libgit2 if it has opened the repository, and otherwise to git. */
struct ref_reader {
	git_repository *libgit2;
	git_config *config;
	struct safe_view view;
};

static void ref_reader_free(struct ref_reader *reader)
{
	git_config_free(reader->config);
	git_repository_free(reader->libgit2);
	safe_view_free(&reader->view);
}

/* Returns NULL if git has to read the repository. */
static git_repository *open_libgit2(const struct repo_layout *repo)
{
	git_repository *opened = NULL;

	/* libgit2 cannot be timed out, and might hang with a lock that all repositories share. */
	if (repo_layout_is_networked(repo))
		return NULL;
	/* Format 1 means extensions. libgit2 refuses most of them, and leaks memory in checking. */
	AUTO(libgit2_config_freep) git_config *config = libgit2_config_open(repo->common_dir);
	if (!config || libgit2_config_flag(config, "core.repositoryformatversion") ||
	    git_repository_open_ext(&opened, repo_layout_cwd(repo), GIT_REPOSITORY_OPEN_NO_SEARCH,
	                            NULL) < 0)
		return NULL;
	return opened;
}

static char *commit_of(struct ref_reader *reader, const char *ref)
{
	git_oid id;

	if (!ref)
		return NULL;
	if (!reader->libgit2)
		return safe_view_text(&reader->view,
		                      WORDS("rev-parse", "--quiet", "--verify", ref));
	if (git_reference_name_to_id(&id, reader->libgit2, ref) < 0)
		return NULL;
	char *text = xcalloc(1, GIT_OID_HEXSZ + 1);
	git_oid_fmt(text, &id);
	return text;
}

/* Set *ref to the ref that HEAD points to, unless HEAD is detached. If libgit2 fails at this, it is
 * closed, so that git answers this question and all that follow. */
static int read_head_target(struct ref_reader *reader, char **ref)
{
	AUTO(buf_free) struct buf out = { 0 };
	git_reference *head;

	if (reader->libgit2 &&
	    git_repository_config_snapshot(&reader->config, reader->libgit2) == 0 &&
	    git_reference_lookup(&head, reader->libgit2, "HEAD") == 0) {
		*ref = xstrdup(git_reference_symbolic_target(head));
		git_reference_free(head);
		return 0;
	}
	git_repository_free(reader->libgit2);
	reader->libgit2 = NULL;
	int status = safe_view_read(&reader->view, NULL, WORDS("symbolic-ref", "--quiet", "HEAD"),
	                            &out, NULL);
	if (status == 0)
		*ref = xstrndup(buf_str(&out), strcspn(buf_str(&out), "\n"));
	return status == 0 || status == 1 ? 0 : -1;
}

static char *setting(struct ref_reader *reader, const char *section, const char *name,
                     const char *key)
{
	AUTO(freep) char *full = xasprintf("%s.%s.%s", section, name, key);

	return reader->libgit2 ? libgit2_config_text(reader->config, full)
	                       : xstrdup(safe_view_setting(&reader->view, "%s", full));
}

struct ref_mapping {
	const char *on_remote;
	char *local;
};

static int map_by_refspec(const git_config_entry *entry, void *context)
{
	struct ref_mapping *mapping = context;
	AUTO(git_buf_dispose) git_buf local = { 0 };
	git_refspec *spec = NULL;

	if (entry->value && git_refspec_parse(&spec, entry->value, true) == 0 &&
	    git_refspec_dst(spec) && git_refspec_src_matches(spec, mapping->on_remote) &&
	    git_refspec_transform(&local, spec, mapping->on_remote) == 0 && local.size)
		mapping->local = xstrdup(local.ptr);
	git_refspec_free(spec);
	return mapping->local != NULL;
}

static char *upstream_of(struct ref_reader *reader, const char *ref, const char *branch)
{
	if (!reader->libgit2)
		return safe_view_text(&reader->view, WORDS("for-each-ref", "--count=1",
		                                           "--format=%(upstream)", ref));

	AUTO(freep) char *remote = setting(reader, "branch", branch, "remote");
	AUTO(freep) char *merge = setting(reader, "branch", branch, "merge");
	if (!remote || !merge)
		return NULL;
	if (streq(remote, "."))
		return xstrdup(merge);
	AUTO(freep) char *key = xasprintf("remote.%s.fetch", remote);
	struct ref_mapping mapping = { merge, NULL };
	git_config_get_multivar_foreach(reader->config, key, NULL, map_by_refspec, &mapping);
	return mapping.local;
}

static int take_remote_name(const git_config_entry *entry, void *context)
{
	const char *name = entry->name + strlen("remote."), *key = strrchr(entry->name, '.');
	char **first = context;

	if (starts_with(entry->name, "remote.") && key > name && streq(key, ".url"))
		*first = xstrndup(name, (size_t)(key - name));
	return *first != NULL;
}

static char *first_remote(struct ref_reader *reader)
{
	char *first = NULL;

	if (reader->libgit2)
		git_config_foreach(reader->config, take_remote_name, &first);
	else if ((first = safe_view_text(&reader->view, WORDS("remote"))))
		first[strcspn(first, "\n")] = 0;
	return first;
}

static void read_remote(struct ref_reader *reader, struct head *head)
{
	AUTO(freep) char *url = setting(reader, "remote", "origin", "url");

	head->remote = url ? xstrdup("origin") : first_remote(reader);
	if (!url && head->remote)
		url = setting(reader, "remote", head->remote, "url");
	head->url = url ? remote_url_redact(url) : NULL;
}

static char *branch_name(const char *ref)
{
	return xstrdup(starts_with(ref, LOCAL_REFS) ? revision_short_name(ref) : ref);
}

static char *detached_name(const struct repo_layout *repo)
{
	AUTO(freep) char *ref = path_read_line(repo->git_dir, "rebase-merge/head-name");

	if (!ref)
		ref = path_read_line(repo->git_dir, "rebase-apply/head-name");
	return branch_name(ref && starts_with(ref, LOCAL_REFS) ? ref : "HEAD");
}

/* The ref that the file HEAD names, or NULL. With reftable, that file names refs/heads/.invalid. */
static char *target_on_disk(const struct repo_layout *repo)
{
	AUTO(freep) char *line = path_read_line(repo->git_dir, "HEAD");

	if (!line || !starts_with(line, "ref: refs/") || strstr(line, "/."))
		return NULL;
	return xstrdup(line + strlen("ref: "));
}

static void watch_ref(const struct repo_layout *repo, struct inotify_set *watches, const char *ref,
                      unsigned tags)
{
	if (watches && ref && !strstr(ref, "/."))
		inotify_set_add_file(watches, repo->common_dir, ref, tags);
}

void head_watch_commit(const struct repo_layout *repo, struct inotify_set *watches)
{
	inotify_set_add_file(watches, repo->git_dir, "HEAD", HEAD_MAY_HAVE_MOVED);
	inotify_set_add_file(watches, repo->git_dir, "reftable/tables.list", HEAD_MAY_HAVE_MOVED);
	inotify_set_add_file(watches, repo->common_dir, "reftable/tables.list",
	                     HEAD_MAY_HAVE_MOVED);

	AUTO(freep) char *ref = target_on_disk(repo);
	watch_ref(repo, watches, ref, HEAD_MAY_HAVE_MOVED);
}

static int read_refs(const struct repo_layout *repo, struct inotify_set *watches, struct head *head)
{
	AUTO(ref_reader_free)
	struct ref_reader reader = { open_libgit2(repo), .view.directory = repo_layout_cwd(repo) };
	AUTO(freep) char *ref = NULL;

	if (read_head_target(&reader, &ref) < 0) {
		ref = target_on_disk(repo);
		head->branch = ref ? branch_name(ref) : NULL;
		return -1;
	}
	head->detached = !ref;
	head->branch = ref ? branch_name(ref) : detached_name(repo);
	head->commit = commit_of(&reader, "HEAD");
	read_remote(&reader, head);
	if (!ref || !head->commit)
		return 0;

	AUTO(freep)
	char *pushed =
	        head->remote ? xasprintf(REMOTE_REFS "%s/%s", head->remote, head->branch) : NULL;
	head->upstream_ref = upstream_of(&reader, ref, head->branch);
	watch_ref(repo, watches, head->upstream_ref, 0);
	watch_ref(repo, watches, pushed, 0);
	head->upstream_commit = commit_of(&reader, head->upstream_ref);
	head->pushed_commit = commit_of(&reader, pushed);
	return 0;
}

int head_read(const struct repo_layout *repo, struct inotify_set *watches, struct head *out)
{
	if (!watches)
		return read_refs(repo, NULL, out);
	inotify_set_begin(watches);
	head_watch_commit(repo, watches);
	if (repo->top)
		inotify_set_add_file(watches, repo->top, ".git", HEAD_MAY_HAVE_MOVED);
	inotify_set_add_file(watches, repo->common_dir, "packed-refs", 0);
	inotify_set_add_file(watches, repo->common_dir, "shallow", 0);
	inotify_set_add_file(watches, repo->common_dir, "config", 0);
	inotify_set_add_file(watches, repo->git_dir, "config.worktree", 0);
	inotify_set_add_file(watches, repo->git_dir, "rebase-merge/head-name", 0);
	inotify_set_add_file(watches, repo->git_dir, "rebase-apply/head-name", 0);
	int rc = read_refs(repo, watches, out);
	inotify_set_end(watches);
	return rc;
}

struct head_distance head_distance(const struct repo_layout *repo, const char *ours,
                                   const char *theirs)
{
	AUTO(ref_reader_free)
	struct ref_reader reader = { .view.directory = repo_layout_cwd(repo) };
	size_t only_ours, only_theirs;
	git_oid a, b;

	/* libgit2 cannot walk the history of a shallow clone. */
	if (!path_exists(repo->common_dir, "shallow"))
		reader.libgit2 = open_libgit2(repo);
	if (reader.libgit2 && git_oid_fromstr(&a, ours) == 0 && git_oid_fromstr(&b, theirs) == 0 &&
	    git_graph_ahead_behind(&only_ours, &only_theirs, reader.libgit2, &a, &b) == 0)
		return (struct head_distance){ (int64_t)only_ours, (int64_t)only_theirs };

	AUTO(freep) char *range = xasprintf("%s...%s", ours, theirs);
	AUTO(freep)
	char *counts = safe_view_text(&reader.view,
	                              WORDS("rev-list", "--left-right", "--count", range, "--"));
	char *second;
	if (!counts)
		return HEAD_DISTANCE_UNKNOWN;
	int64_t ahead = strtoll(counts, &second, 10);
	return (struct head_distance){ ahead, strtoll(second, NULL, 10) };
}
