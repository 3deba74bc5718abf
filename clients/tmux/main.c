/* kolu-tmux: the few commands of tmux that programs use to start others, on kolu's terminals.
 *
 * It prints what tmux 3.3a prints. Anything that it does not know is an error that names it, as a
 * caller that is told of a success would wait for a pane that is not there. */
#include <signal.h>
#include <stdio.h>

#include "clients/common/output.h"
#include "clients/tmux/format.h"
#include "clients/tmux/request.h"
#include "clients/tmux/target.h"
#include "proto/lib/utf8.h"

struct tmux_command {
	const char *name, *alias;
	const char *flags; /* letters; a colon follows each that takes a value */
	size_t min_words, max_words;
	enum level target; /* what -t names; LEVEL_SERVER if the handler needs no target */
	tmux_handler *run;
};

static const struct tmux_command COMMANDS[] = {
	{ "attach-session", "attach", "rt:", 0, 0, LEVEL_PANE, tmux_attach_session },
	{ "capture-pane", "capturep", "eJpE:S:t:", 0, 0, LEVEL_PANE, tmux_capture_pane },
	{ "display-message", "display", "pF:t:", 0, 1, LEVEL_PANE, tmux_display_message },
	{ "has-session", "has", "t:", 0, 0, LEVEL_SESSION, tmux_has_session },
	{ "kill-pane", "killp", "t:", 0, 0, LEVEL_PANE, tmux_kill },
	{ "kill-server", NULL, "", 0, 0, LEVEL_SERVER, tmux_kill },
	{ "kill-session", NULL, "t:", 0, 0, LEVEL_SESSION, tmux_kill },
	{ "kill-window", "killw", "t:", 0, 0, LEVEL_WINDOW, tmux_kill },
	{ "list-panes", "lsp", "asF:t:", 0, 0, LEVEL_WINDOW, tmux_list_panes },
	{ "list-sessions", "ls", "F:", 0, 0, LEVEL_SERVER, tmux_list_sessions },
	{ "list-windows", "lsw", "aF:t:", 0, 0, LEVEL_SESSION, tmux_list_windows },
	{ "new-session", "new", "dPc:e:F:n:s:x:y:", 0, WORDS_ANY, LEVEL_SERVER, tmux_new_session },
	{ "new-window", "neww", "dPc:e:F:n:t:", 0, WORDS_ANY, LEVEL_SERVER, tmux_new_window },
	{ "resize-pane", "resizep", "t:x:y:", 0, 0, LEVEL_PANE, tmux_resize_pane },
	{ "respawn-pane", "respawnp", "kc:e:t:", 0, WORDS_ANY, LEVEL_PANE, tmux_respawn_pane },
	{ "select-layout", "selectl", "t:", 0, 1, LEVEL_PANE, tmux_select_layout },
	{ "select-pane", "selectp", "T:t:", 0, 0, LEVEL_PANE, tmux_select_pane },
	{ "send-keys", "send", "lt:", 0, WORDS_ANY, LEVEL_PANE, tmux_send_keys },
	{ "set-option", "set", "gpsuwt:", 1, 2, LEVEL_PANE, tmux_set_option },
	{ "show-options", "show", "Agpsvwt:", 1, 1, LEVEL_PANE, tmux_show_options },
	{ "split-window", "splitw", "dhPvc:e:F:l:t:", 0, WORDS_ANY, LEVEL_PANE, tmux_split_window },
};

/* Of tmux's abbreviations only those of attach-session are known, as no other starts with a. */
static const struct tmux_command *find_command(const char *word)
{
	for (size_t i = 0; i < COUNT(COMMANDS); i++) {
		const struct tmux_command *c = &COMMANDS[i];

		if (streq(word, c->name) || streq_ptr(word, c->alias) ||
		    (*word == 'a' && starts_with(c->name, word)))
			return c;
	}
	return NULL;
}

/* Moves *words past the flags. */
static int parse_flags(char ***words, const char *known, struct tmux_request *r, struct error *err)
{
	while (**words && (**words)[0] == '-' && (**words)[1]) {
		const char *word = *(*words)++;

		if (streq(word, "--"))
			break;
		for (const char *at = word + 1; *at; at++) {
			const char *spec = *at == ':' ? NULL : strchr(known, *at);

			if (!spec)
				return FAIL(err, ERR_USAGE,
				            "%s: kolu's tmux stand-in does not know the flag -%.*s",
				            r->command, *at == '-' ? 40 : 1, at);
			r->flags[(int)*spec] = "";
			if (spec[1] != ':')
				continue;
			if (!at[1] && !**words)
				return FAIL(err, ERR_USAGE, "command %s: -%c expects an argument",
				            r->command, *at);
			r->flags[(int)*spec] = at[1] ? at + 1 : *(*words)++;
			if (*at == 'e')
				strv_add(&r->variables, r->flags['e']);
			break;
		}
	}
	return 0;
}

static int parse_request(const struct tmux_command *c, char **words, struct tmux_request *r,
                         struct error *err)
{
	AUTO(buf_free) struct buf dropped = { 0 };

	r->command = c->name;
	if (parse_flags(&words, c->flags, r, err) < 0)
		return -1;
	strv_add_all(&r->words, words);
	if (r->words.count < c->min_words)
		return FAIL(err, ERR_USAGE, "command %s: too few arguments (need at least %zu)",
		            c->name, c->min_words);
	if (r->words.count > c->max_words)
		return FAIL(err, ERR_USAGE, "command %s: too many arguments (need at most %zu)",
		            c->name, c->max_words);
	return r->flags['F'] ? format_expand(r->flags['F'], NULL, &dropped, err) : 0;
}

static int run_request(const struct tmux_command *c, const char *server_name,
                       struct tmux_request *r, struct error *err)
{
	AUTO(tmux_server_close) struct tmux_server server;

	if (tmux_server_open(server_name, &server, err) < 0)
		return -1;
	if (!server.root->first_child && c->run != tmux_new_session)
		return FAIL(err, ERR_USAGE, "no server running on %s", server_name);
	if (c->target && !(r->target = target_find(server.root, r->flags['t'], c->target, err)))
		return -1;
	r->server = &server;
	int rc = c->run(r, err);

	r->server = NULL;
	return rc;
}

/* With server_name NULL, the command is only checked. */
static int run_command(const char *server_name, char **words, struct error *err)
{
	const struct tmux_command *c = find_command(*words);
	struct tmux_request r = { 0 };

	if (!c)
		return FAIL(err, ERR_USAGE, "kolu's tmux stand-in does not know the command %.80s",
		            *words);
	int rc = parse_request(c, words + 1, &r, err);

	if (rc == 0 && server_name)
		rc = run_request(c, server_name, &r, err);
	strv_free(&r.words);
	strv_free(&r.variables);
	return rc;
}

/* A word that ends in a semicolon ends a command, unless a backslash comes before that. */
static int run_commands(const char *server_name, char **words, struct error *err)
{
	while (*words) {
		AUTO(strv_free) struct strv command = { 0 };

		for (bool has_ended = false; *words && !has_ended; words++) {
			size_t len = strlen(*words);
			bool has_semicolon = len && (*words)[len - 1] == ';';
			bool is_escaped = has_semicolon && len > 1 && (*words)[len - 2] == '\\';

			has_ended = has_semicolon && !is_escaped;
			if (is_escaped)
				strv_take(&command, xasprintf("%.*s;", (int)len - 2, *words));
			else if (!has_ended || len > 1)
				strv_take(&command, xstrndup(*words, len - has_ended));
		}
		if (command.count && run_command(server_name, command.items, err) < 0)
			return -1;
	}
	return 0;
}

static int run(char **words, struct error *err)
{
	struct tmux_request global = { .command = "tmux" };

	/* -2 and -u are about the terminal that tmux draws on. */
	if (parse_flags(&words, "2uVL:S:", &global, err) < 0)
		return -1;
	if (global.flags['V']) {
		output_write(bytes_of("tmux 3.3a\n"));
		return 0;
	}
	if (!*words)
		return FAIL(err, ERR_USAGE, "this is kolu's tmux stand-in, which needs a command");
	const char *name = global.flags['S'] ? global.flags['S'] : global.flags['L'];

	if (run_commands(NULL, words, err) < 0)
		return -1;
	return run_commands(name ? name : "default", words, err);
}

int main(int argc, char **argv)
{
	AUTO(buf_free) struct buf message = { 0 };
	struct error err;

	signal(SIGPIPE, SIG_IGN);
	output_outlive_reader();
	if (run(argv + (argc > 0), &err) == 0)
		return 0;
	utf8_printable(&message, bytes_of(err.message));
	fprintf(stderr, "%s\n", buf_str(&message));
	return 1;
}
