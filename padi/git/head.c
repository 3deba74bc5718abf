#include "padi/git/head.h"

#include "padi/git/library.h"
#include "padi/git/remote.h"
#include "padi/git/view.h"

static const char HEADS[] = "refs/heads/";

void head_free(struct head *h)
{
	free(h->branch);
	free(h->commit);
	free(h->upstream_ref);
	free(h->upstream_commit);
	free(h->remote);
	free(h->url);
	free(h->pushed_commit);
	*h = (struct head){ 0 };
}

/* Each question goes to libgit2 if it has opened the repository, else to git. */
struct source {
	git_repository *repository;
	git_config *config;
	struct git_view *view;
};

static char *commit_of(const struct source *s, const char *ref)
{
	git_oid id;

	if (!ref)
		return NULL;
	if (!s->repository)
		return git_view_ask(s->view, WORDS("rev-parse", "--quiet", "--verify", ref));
	if (git_reference_name_to_id(&id, s->repository, ref) < 0)
		return NULL;
	char *text = xcalloc(1, GIT_OID_HEXSZ + 1);
	git_oid_fmt(text, &id);
	return text;
}

/* *ref is left NULL if HEAD is detached. */
static int read_target(const struct source *s, char **ref)
{
	AUTO(child_result_free) struct child_result result = { 0 };
	git_reference *head;
	struct error err;

	if (s->repository) {
		if (git_reference_lookup(&head, s->repository, "HEAD") < 0)
			return -1;
		*ref = xstrdup(git_reference_symbolic_target(head));
		git_reference_free(head);
		return 0;
	}
	int status = git_view_read(s->view, NULL, WORDS("symbolic-ref", "--quiet", "HEAD"), &result,
	                           &err);
	if (status == 0)
		*ref = xstrndup(buf_str(&result.out), strcspn(buf_str(&result.out), "\n"));
	return status == 0 || status == 1 ? 0 : -1;
}

struct mapping {
	const char *theirs;
	char *ours;
};

static int try_refspec(const git_config_entry *entry, void *context)
{
	struct mapping *m = context;
	git_refspec *spec = NULL;
	git_buf ours = { 0 };

	if (entry->value && git_refspec_parse(&spec, entry->value, true) == 0 &&
	    git_refspec_dst(spec) && git_refspec_src_matches(spec, m->theirs) &&
	    git_refspec_transform(&ours, spec, m->theirs) == 0 && ours.size)
		m->ours = xstrdup(ours.ptr);
	git_buf_dispose(&ours);
	git_refspec_free(spec);
	return m->ours != NULL;
}

static char *setting(const struct source *s, const char *section, const char *name, const char *key)
{
	AUTO(freep) char *full = xasprintf("%s.%s.%s", section, name, key);

	return s->repository ? config_text(s->config, full)
	                     : xstrdup(git_view_setting(s->view, full));
}

static char *upstream_of(const struct source *s, const char *ref, const char *branch)
{
	if (!s->repository)
		return git_view_ask(
		        s->view, WORDS("for-each-ref", "--count=1", "--format=%(upstream)", ref));

	AUTO(freep) char *remote = setting(s, "branch", branch, "remote");
	AUTO(freep) char *theirs = setting(s, "branch", branch, "merge");
	if (!remote || !theirs)
		return NULL;
	if (streq(remote, "."))
		return xstrdup(theirs);
	AUTO(freep) char *key = xasprintf("remote.%s.fetch", remote);
	struct mapping mapping = { theirs, NULL };
	git_config_get_multivar_foreach(s->config, key, NULL, try_refspec, &mapping);
	return mapping.ours;
}

static int note_remote(const git_config_entry *entry, void *context)
{
	const char *name = entry->name + strlen("remote."), *key = strrchr(entry->name, '.');
	char **first = context;

	if (starts_with(entry->name, "remote.") && key > name && streq(key, ".url"))
		*first = xstrndup(name, (size_t)(key - name));
	return *first != NULL;
}

static char *first_remote(const struct source *s)
{
	char *first = s->repository ? NULL : git_view_ask(s->view, WORDS("remote"));

	if (first)
		first[strcspn(first, "\n")] = 0;
	if (s->repository)
		git_config_foreach(s->config, note_remote, &first);
	return first;
}

static void read_remote(const struct source *s, struct head *h)
{
	AUTO(freep) char *url = setting(s, "remote", "origin", "url");

	h->remote = url ? xstrdup("origin") : first_remote(s);
	if (!url && h->remote)
		url = setting(s, "remote", h->remote, "url");
	h->url = url ? remote_redact(url) : NULL;
}

static char *short_name(const char *ref)
{
	return xstrdup(starts_with(ref, HEADS) ? ref + strlen(HEADS) : ref);
}

static char *detached_name(const struct layout *l)
{
	AUTO(freep) char *ref = layout_read_line(l->git_dir, "rebase-merge/head-name");

	if (!ref)
		ref = layout_read_line(l->git_dir, "rebase-apply/head-name");
	return short_name(ref && starts_with(ref, HEADS) ? ref : "HEAD");
}

/* The ref that the file HEAD names, or NULL. With reftable the file is a dummy. */
static char *target_on_disk(const struct layout *l)
{
	AUTO(freep) char *line = layout_read_line(l->git_dir, "HEAD");

	if (!line || !starts_with(line, "ref: refs/") || strstr(line, "/."))
		return NULL;
	return xstrdup(line + strlen("ref: "));
}

static void watch_ref(const struct layout *l, struct watches *w, const char *ref, unsigned reasons)
{
	if (w && ref && !strstr(ref, "/."))
		watches_file(w, l->common_dir, ref, reasons);
}

void head_watch_commit(const struct layout *l, struct watches *w)
{
	watches_file(w, l->git_dir, "HEAD", HEAD_MAY_HAVE_MOVED);
	watches_file(w, l->git_dir, "reftable/tables.list", HEAD_MAY_HAVE_MOVED);
	watches_file(w, l->common_dir, "reftable/tables.list", HEAD_MAY_HAVE_MOVED);

	AUTO(freep) char *ref = target_on_disk(l);
	watch_ref(l, w, ref, HEAD_MAY_HAVE_MOVED);
}

static int read_refs(const struct layout *l, struct watches *w, struct head *h)
{
	AUTO(repository_freep) git_repository *repository = library_open(l);
	AUTO(config_freep) git_config *config = NULL;
	AUTO(git_view_free) struct git_view view = { .directory = layout_directory(l) };
	AUTO(freep) char *ref = NULL;

	if (repository)
		git_repository_config_snapshot(&config, repository);
	struct source s = { repository, config, &view };
	if (!config || read_target(&s, &ref) < 0)
		s.repository = NULL;
	if (!s.repository && read_target(&s, &ref) < 0) {
		ref = target_on_disk(l);
		h->branch = ref ? short_name(ref) : NULL;
		return -1;
	}
	h->detached = !ref;
	h->branch = ref ? short_name(ref) : detached_name(l);
	h->commit = commit_of(&s, "HEAD");
	read_remote(&s, h);
	if (!ref || !h->commit)
		return 0;

	AUTO(freep)
	char *pushed = h->remote ? xasprintf("refs/remotes/%s/%s", h->remote, h->branch) : NULL;
	h->upstream_ref = upstream_of(&s, ref, h->branch);
	watch_ref(l, w, h->upstream_ref, HEAD_SURROUNDINGS);
	watch_ref(l, w, pushed, HEAD_SURROUNDINGS);
	h->upstream_commit = commit_of(&s, h->upstream_ref);
	h->pushed_commit = commit_of(&s, pushed);
	return 0;
}

int head_read(const struct layout *l, struct watches *w, struct head *out)
{
	if (!w)
		return read_refs(l, NULL, out);
	watches_begin(w);
	head_watch_commit(l, w);
	if (l->top)
		watches_file(w, l->top, ".git", HEAD_MAY_HAVE_MOVED);
	watches_file(w, l->common_dir, "packed-refs", HEAD_SURROUNDINGS);
	watches_file(w, l->common_dir, "shallow", HEAD_SURROUNDINGS);
	watches_file(w, l->common_dir, "config", HEAD_SURROUNDINGS);
	watches_file(w, l->git_dir, "config.worktree", HEAD_SURROUNDINGS);
	watches_file(w, l->git_dir, "rebase-merge/head-name", HEAD_SURROUNDINGS);
	watches_file(w, l->git_dir, "rebase-apply/head-name", HEAD_SURROUNDINGS);
	int rc = read_refs(l, w, out);
	watches_end(w);
	return rc;
}

int head_distance(const struct layout *l, const char *ours, const char *theirs, int64_t *ahead,
                  int64_t *behind)
{
	AUTO(repository_freep)
	git_repository *repository = layout_has(l->common_dir, "shallow") ? NULL : library_open(l);
	size_t only_ours, only_theirs;
	git_oid a, b;

	if (repository && git_oid_fromstr(&a, ours) == 0 && git_oid_fromstr(&b, theirs) == 0 &&
	    git_graph_ahead_behind(&only_ours, &only_theirs, repository, &a, &b) == 0) {
		*ahead = (int64_t)only_ours;
		*behind = (int64_t)only_theirs;
		return 0;
	}
	AUTO(freep) char *range = xasprintf("%s...%s", ours, theirs);
	AUTO(freep)
	char *counts = git_ask(&(struct child_request){ .directory = layout_directory(l) },
	                       WORDS("rev-list", "--left-right", "--count", range, "--"));
	char *second;
	if (!counts)
		return -1;
	*ahead = strtoll(counts, &second, 10);
	*behind = strtoll(second, NULL, 10);
	return 0;
}
