#include "clients/tmux/pane.h"

#include <ctype.h>

#include "clients/tmux/options.h"
#include "proto/lib/utf8.h"

enum { NAME_PART_MAX = 48, NAME_TRIES = 1000 };

/* Spaces and punctuation become one dash, so that the name needs no quotes in a shell. */
static void add_name_part(const char *text, struct buf *name)
{
	AUTO(buf_free) struct buf printable = { 0 };
	bool needs_dash = true;

	utf8_printable(&printable, bytes_of(text));
	for (size_t i = 0, len = utf8_whole_length(buf_bytes(&printable), NAME_PART_MAX); i < len;
	     i++) {
		uint8_t c = printable.ptr[i];
		bool is_kept = isalnum(c) || c == '_' || c >= 0x80;

		if (is_kept && needs_dash && name->len)
			buf_byte(name, '-');
		if (is_kept)
			buf_byte(name, c);
		needs_dash = !is_kept;
	}
}

/* The leader's name or else its folder's, and then the nearest name that the pane has. */
static char *usual_name(const struct tmux_server *s, const struct node *pane)
{
	AUTO(freep) char *leader = value_strdup(s->leader.body, "name");
	AUTO(freep) char *folder = value_strdup(s->leader.body, "cwd");
	struct buf name = { 0 };

	while (!pane->name)
		pane = pane->parent;
	add_name_part(leader ? leader : folder ? basename(folder) : "", &name);
	size_t leader_len = name.len;

	add_name_part(pane->name, &name);
	if (name.len == leader_len)
		add_name_part("pane", &name);
	return buf_str(&name);
}

/* Call a verb with that name, or with the first of NAME-2, NAME-3 and so on that is free. */
static int call_with_free_name(struct tmux_server *s, enum verb_id verb, struct pack *args,
                               const char *name, struct error *err)
{
	for (int number = 1;; number++) {
		AUTO(freep)
		char *tried = number > 1 ? xasprintf("%s-%d", name, number) : xstrdup(name);
		AUTO(pack_free) struct pack named = *args;

		named.out = (struct buf){ 0 };
		buf_add(&named.out, args->out.ptr, args->out.len);
		pack_exact(&named, "name", tried);
		if (rpc_call(&s->padi, verb, &named, RPC_ANSWER_MS, NULL, err) == 0)
			return 0;
		if (err->kind != ERR_NAME_TAKEN || number == NAME_TRIES)
			return -1;
	}
}

static void pack_command(const struct node *pane, const struct strv *words, struct pack *args)
{
	AUTO(strv_free) struct strv argv = { 0 };

	if (words->count < 2) {
		strv_add(&argv, option_value(pane, "default-shell"));
		strv_add(&argv, words->count ? "-c" : "-l");
	}
	strv_add_all(&argv, words->items);
	pack_strv(args, "argv", &argv);
}

int pane_start(struct tmux_server *s, struct node *pane, const struct caller *caller,
               const struct strv *words, struct error *err)
{
	const struct node *session = node_at_level(pane, LEVEL_SESSION);
	AUTO(freep) char *name = value_strdup(pane->record.body, "name");
	AUTO(pack_free) struct pack args = { 0 };

	if (!name)
		name = usual_name(s, pane);
	id_new(pane->terminal);
	free(pane->directory);
	pane->directory = xstrdup(caller->directory);
	pane->has_command = words->count;

	pack_str(&args, "id", pane->terminal);
	pack_map(&args, "placement");
	pack_str(&args, "kind", "child-of");
	pack_str(&args, "parentId", s->leader_id);
	pack_end(&args);
	pack_bool(&args, "pane", true);
	pack_exact(&args, "cwd", caller->directory);
	pack_exact(&args, "pwd", caller->logical);
	pack_int(&args, "cols", value_int(pane->record.body, "cols", session->cols));
	pack_int(&args, "rows", value_int(pane->record.body, "rows", session->rows));
	pack_command(pane, words, &args);
	caller_pack(caller, &args);
	/* Saved first: a pane without a terminal is pruned, but the reverse could not be reached.
	 */
	if (tmux_server_save(s, err) < 0 ||
	    call_with_free_name(s, VERB_CREATE, &args, name, err) < 0)
		return -1;
	return tmux_server_read_pane(s, pane, err);
}

int pane_rename(struct tmux_server *s, struct node *pane, struct error *err)
{
	AUTO(freep) char *name = usual_name(s, pane);
	AUTO(pack_free) struct pack args = { 0 };

	pack_str(&args, "id", pane->terminal);
	return call_with_free_name(s, VERB_RENAME, &args, name, err);
}

int pane_kill_all(struct tmux_server *s, const struct node *top, struct error *err)
{
	for (const struct node *n = top; n; n = node_walk(top, n))
		if (n->level == LEVEL_PANE &&
		    rpc_call_on(&s->padi, VERB_KILL, n->terminal, NULL, err) < 0 &&
		    err->kind != ERR_UNKNOWN_TERMINAL)
			return -1;
	return 0;
}
