#include "clients/cli/setup/startup.h"

#include <errno.h>
#include <fcntl.h>
#include <fnmatch.h>
#include <unistd.h>

#include "clients/common/output.h"
#include "clients/remote/bundle/bundle.h"
#include "proto/endpoint/home.h"
#include "proto/lib/fd.h"
#include "proto/lib/file.h"

#define MARK " # added by kolu setup"

enum { STARTUP_MAX = 16 * MIB };

static const char *shell_name(enum shell shell)
{
	return shell == SHELL_BASH ? "bash" : shell == SHELL_ZSH ? "zsh" : "fish";
}

enum shell shell_named(const char *name)
{
	enum shell shell = name ? 0 : SHELLS;

	while (shell < SHELLS && !streq(basename(name), shell_name(shell)))
		shell++;
	return shell;
}

void shell_quote(enum shell shell, const char *text, struct buf *out)
{
	buf_byte(out, '\'');
	for (; *text; text++) {
		if (*text == '\'' || (*text == '\\' && shell == SHELL_FISH))
			buf_printf(out, "'\\%c'", *text);
		else
			buf_byte(out, (uint8_t)*text);
	}
	buf_byte(out, '\'');
}

char *startup_path(enum shell shell)
{
	if (shell == SHELL_FISH)
		return home_path("XDG_CONFIG_HOME", ".config", "fish/config.fish");
	const char *zsh_folder = getenv("ZDOTDIR");
	if (shell == SHELL_ZSH && zsh_folder && *zsh_folder == '/')
		return xasprintf("%s/.zshrc", zsh_folder);
	return home_file(shell == SHELL_ZSH ? ".zshrc" : ".bashrc");
}

/* kolu is named by its path, as PATH may be set further down the file. */
char *startup_line(enum shell shell)
{
	AUTO(freep) char *path = bundle_stable_path();
	AUTO(buf_free) struct buf quoted = { 0 };

	shell_quote(shell, path, &quoted);
	const char *kolu = buf_str(&quoted);
	if (shell == SHELL_FISH)
		return xasprintf("if test -x %s; %s shell-init fish | source; end", kolu, kolu);
	return xasprintf("if [ -x %s ]; then eval \"$(%s shell-init %s)\"; fi", kolu, kolu,
	                 shell_name(shell));
}

/* The caller frees. */
static char *take_line(struct bytes *rest, struct bytes *line)
{
	*line = bytes_take_line(rest);
	return xstrndup((const char *)line->ptr, line->len);
}

static bool runs_shell_init(const char *line)
{
	const char *verb = strstr(line, " shell-init "), *kolu = strcasestr(line, "kolu");

	return line[strspn(line, " \t")] != '#' && verb && kolu && kolu < verb;
}

/* A line that the user has edited is theirs, even if it still has the mark. */
static bool is_ours(const char *line)
{
	static const char *const PATTERNS[] = {
		"if \\[ -x '*' ]; then eval \"$('*' shell-init *sh)\"; fi" MARK,
		"if test -x '*'; '*' shell-init fish | source; end" MARK,
	};
	const char *start = line + strspn(line, " \t");
	AUTO(freep) char *bare = xstrndup(start, strcspn(start, "\r\n"));

	return fnmatch(PATTERNS[0], bare, 0) == 0 || fnmatch(PATTERNS[1], bare, 0) == 0;
}

enum startup startup_state(enum shell shell)
{
	AUTO(freep) char *path = startup_path(shell), *wanted = startup_line(shell);
	AUTO(buf_free) struct buf file = { 0 };

	if (path)
		file_read(path, STARTUP_MAX, &file);
	for (struct bytes rest = buf_bytes(&file), line; rest.len;) {
		AUTO(freep) char *text = take_line(&rest, &line);

		if (runs_shell_init(text))
			return is_ours(text) && !strstr(text, wanted) ? STARTUP_ELSEWHERE
			                                              : STARTUP_PRESENT;
	}
	return STARTUP_ABSENT;
}

/* A failure truncates the file again, as half a line would be a syntax error in every shell. */
static int append_whole(int fd, const char *text)
{
	off_t end = lseek(fd, 0, SEEK_END);
	int rc = fd_write_all(fd, bytes_of(text));

	return rc < 0 && ftruncate(fd, end) < 0 ? -errno : rc;
}

int startup_add(enum shell shell, struct error *err)
{
	AUTO(freep) char *path = startup_path(shell), *line = startup_line(shell);
	AUTO(buf_free) struct buf file = { 0 };

	if (!path)
		return FAIL(err, ERR_SYSTEM, "no home directory: set HOME");
	AUTO(freep) char *folder = xstrndup(path, (size_t)(strrchr(path, '/') - path));
	file_make_directory(folder);
	file_read(path, STARTUP_MAX, &file);
	bool lacks_newline = file.len && file.ptr[file.len - 1] != '\n';
	AUTO(freep) char *addition = xasprintf("%s%s" MARK "\n", lacks_newline ? "\n" : "", line);
	AUTO(closep) int fd = open(path, O_WRONLY | O_APPEND | O_CREAT | O_CLOEXEC, 0644);
	if (fd < 0 || (errno = -append_whole(fd, addition)))
		return FAIL_SYSTEM(err, "cannot add to %s", path);
	output_progress("added a line to %s; it takes effect in new shells", path);
	return 1;
}

int startup_update(enum shell shell, bool keep, struct error *err)
{
	AUTO(freep) char *path = startup_path(shell), *new_line = keep ? startup_line(shell) : NULL;
	AUTO(buf_free) struct buf file = { 0 }, edited = { 0 };

	if (!path || file_read(path, STARTUP_MAX, &file) < 0)
		return 0;
	for (struct bytes rest = buf_bytes(&file), line; rest.len;) {
		AUTO(freep) char *text = take_line(&rest, &line);
		int indent = (int)strspn(text, " \t");

		if (!is_ours(text))
			buf_add(&edited, line.ptr, line.len);
		else if (new_line)
			buf_printf(&edited, "%.*s%s" MARK "\n", indent, text, new_line);
		else if (indent && shell == SHELL_BASH) /* bash allows no empty block */
			buf_printf(&edited, "%.*s:\n", indent, text);
	}
	if (bytes_equal(buf_bytes(&edited), buf_bytes(&file)))
		return 0;
	if ((errno = -file_rewrite(path, buf_bytes(&edited))))
		return FAIL_SYSTEM(err, "cannot change kolu's line in %s", path);
	output_progress("%s kolu's line in %s", new_line ? "updated" : "removed", path);
	return 1;
}
