#include "padi/sensors/agents/agent_path.h"

#include <ctype.h>
#include <fnmatch.h>
#include <glob.h>

#include "padi/base/text.h"

struct agent_path agent_path_choose(const char *alternatives, const struct strv *env,
                                    const char *base)
{
	AUTO(freep) char *words = xstrdup(alternatives);

	for (char *others = words, *word; (word = strsep(&others, " "));) {
		if (!strchr("$~/", *word))
			return (struct agent_path){ xstrdup(base), xstrdup(word) };
		char *rest = word, *head = strsep(&rest, "/");
		const char *value = *head ? env_get(env, *head == '~' ? "HOME" : head + 1) : "";

		if (*head == '$' && (!value || !*value))
			continue;
		return (struct agent_path){ !value || !*value || *value == '/'
			                            ? xstrdup(value ? value : "")
			                            : xasprintf("%s/%s", base, value),
			                    xstrdup(rest ? rest : "") };
	}
	return (struct agent_path){ 0 };
}

void agent_path_free(struct agent_path *path)
{
	free(path->folder);
	free(path->rest);
	*path = (struct agent_path){ 0 };
}

char *agent_path_home(const struct definition *definition, const struct strv *env,
                      const char *directory)
{
	AUTO(agent_path_free)
	struct agent_path path = agent_path_choose(definition->home, env, directory);

	return path.folder ? agent_path_fill(&path, (struct agent_path_values){ 0 }) : xstrdup("");
}

void agent_path_add_directory(const char *directory, struct buf *out)
{
	for (; *directory; directory++)
		if ((*directory & 0xc0) != 0x80)
			buf_byte(out, isalnum((uint8_t)*directory) ? (uint8_t)*directory : '-');
}

static char *fill_rest(const char *rest, struct agent_path_values values)
{
	struct buf out = { 0 };

	for (; *rest; rest += *rest == '{' ? strcspn(rest, "}") + 1 : 1) {
		if (*rest != '{')
			buf_byte(&out, (uint8_t)*rest);
		else if (starts_with(rest, "{pid}") && values.pid)
			buf_printf(&out, "%d", values.pid);
		else if (starts_with(rest, "{directory}") && values.directory)
			agent_path_add_directory(values.directory, &out);
		else
			buf_puts(&out, starts_with(rest, "{id}") && values.id ? values.id : "*");
	}
	return buf_str(&out);
}

char *agent_path_fill(const struct agent_path *path, struct agent_path_values values)
{
	AUTO(freep) char *rest = fill_rest(path->rest, values);

	return xasprintf("%s%s%s", path->folder, *rest ? "/" : "", rest);
}

struct strv agent_path_glob_in(const char *folder, const char *pattern)
{
	AUTO(buf_free) struct buf whole = { 0 };
	struct strv paths = { 0 };
	glob_t found = { 0 };

	for (; *folder; folder++)
		buf_printf(&whole, "%s%c", strchr("*?[\\", *folder) ? "\\" : "", *folder);
	buf_printf(&whole, "/%s", pattern);
	if (glob(buf_str(&whole), 0, NULL, &found) == 0)
		strv_add_all(&paths, found.gl_pathv);
	globfree(&found);
	return paths;
}

struct strv agent_path_glob(const struct agent_path *path, struct agent_path_values values)
{
	AUTO(freep) char *rest = fill_rest(path->rest, values);

	return agent_path_glob_in(path->folder, rest);
}

/* The id is the shortest that fits, so in *_{id}.jsonl it starts after the last underscore. */
char *agent_path_id(const struct agent_path *path, const char *file)
{
	const char *mark = strstr(path->rest, "{id}"), *below = path_below(file, path->folder);

	if (!mark || !below)
		return NULL;
	AUTO(freep) char *head = xstrndup(path->rest, (size_t)(mark - path->rest));
	AUTO(freep) char *before = fill_rest(head, (struct agent_path_values){ 0 });
	AUTO(freep) char *after = fill_rest(mark + strlen("{id}"), (struct agent_path_values){ 0 });

	for (size_t start = strlen(below); start-- > 0;) {
		AUTO(freep) char *front = xstrndup(below, start);

		if (fnmatch(before, front, FNM_PATHNAME) != 0)
			continue;
		for (size_t len = 1; len <= strcspn(below + start, "/"); len++)
			if (fnmatch(after, below + start + len, FNM_PATHNAME) == 0)
				return xstrndup(below + start, len);
	}
	return NULL;
}
