#include "padi/git/rules.h"

#include <fnmatch.h>
#include <sys/stat.h>

#include "padi/base/text.h"
#include "padi/git/allowlist.h"

static char *users_file(const char *name)
{
	const char *config = getenv("XDG_CONFIG_HOME"), *home = getenv("HOME");

	if (config && *config == '/')
		return xasprintf("%s/git/%s", config, name);
	return xasprintf("%s/.config/git/%s", home ? home : "", name);
}

static void watch_users_file(struct watches *w, const char *path)
{
	const char *home = getenv("HOME"), *rest = home ? path_below(path, home) : NULL;
	AUTO(freep) char *folder = xstrndup(path, (size_t)(strrchr(path, '/') - path));

	if (rest)
		watches_file(w, home, rest, 0);
	else
		watches_file(w, folder, strrchr(path, '/') + 1, 0);
}

void rules_watch(const struct layout *l, struct watches *w)
{
	const char *home = getenv("HOME");

	watches_file(w, l->git_dir, "index", 0);
	watches_file(w, l->git_dir, "config.worktree", 0);
	for (const char *const *file = WORDS("config", "info/exclude", "info/attributes"); *file;
	     file++)
		watches_file(w, l->common_dir, *file, 0);
	for (const char *const *name = WORDS("config", "ignore", "attributes"); *name; name++) {
		AUTO(freep) char *path = users_file(*name);

		watch_users_file(w, path);
	}
	if (home)
		watches_file(w, home, ".gitconfig", 0);
}

struct naming {
	const struct layout *layout;
	struct watches *watches;
};

static void watch_if_named(const struct naming *n, bool from_repository, const char *key,
                           const char *value)
{
	bool is_include = streq(key, "include.path") || fnmatch("includeif.*.path", key, 0) == 0;
	const char *home = getenv("HOME");
	struct stat st;

	if (!value || !*value || !home ||
	    (!is_include && !word_in(key, "core.excludesfile core.attributesfile")))
		return;
	const char *base = starts_with(value, "~/") ? home
	                   : !is_include            ? n->layout->top
	                   : from_repository        ? n->layout->common_dir
	                                            : home;
	AUTO(freep)
	char *path = *value == '/'
	                     ? xstrdup(value)
	                     : xasprintf("%s/%s", base, value + (starts_with(value, "~/") ? 2 : 0));
	/* Not /dev/null, which every program writes to. */
	if (stat(path, &st) < 0 || S_ISREG(st.st_mode))
		watch_users_file(n->watches, path);
}

void rules_watch_named(const struct layout *l, struct git_view *view, struct watches *w)
{
	struct naming naming = { l, w };
	struct config_entry e;
	struct error ignored;

	if (git_view_open(view, &ignored) < 0)
		return;
	for (struct bytes rest = buf_bytes(&view->settings); config_entry_next(&rest, &e);) {
		AUTO(freep) char *key = xstrndup((const char *)e.key.ptr, e.key.len);

		watch_if_named(&naming, e.from_repository, key, e.value);
	}
}
