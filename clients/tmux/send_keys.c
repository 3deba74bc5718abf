/* send-keys. A word is a key if tmux has a key of that name, and otherwise text. */
#include <strings.h>

#include "clients/tmux/request.h"
#include "proto/keys/chord.h"
#include "proto/lib/utf8.h"

/* tmux's name, and kolu's. The last three are the same bytes in tmux, whatever the keyboard mode.
 */
static const char *const KEYS[][2] = {
	{ "Enter", "Enter" },    { "Escape", "Escape" },  { "Tab", "Tab" },
	{ "BTab", "Shift-Tab" }, { "Space", "Space" },    { "BSpace", "Backspace" },
	{ "Up", "Up" },          { "Down", "Down" },      { "Left", "Left" },
	{ "Right", "Right" },    { "Home", "Home" },      { "End", "End" },
	{ "IC", "Insert" },      { "Insert", "Insert" },  { "DC", "Delete" },
	{ "Delete", "Delete" },  { "PPage", "PageUp" },   { "PageUp", "PageUp" },
	{ "PgUp", "PageUp" },    { "NPage", "PageDown" }, { "PageDown", "PageDown" },
	{ "PgDn", "PageDown" },  { "KPEnter", "Enter" },  { "C-m", "Enter" },
	{ "C-i", "Tab" },        { "C-[", "Escape" },
};

/* kolu's name for a key of tmux's, or NULL. */
static const char *find_key(const char *word)
{
	struct chord key;

	for (size_t i = 0; i < COUNT(KEYS); i++)
		if (!strcasecmp(word, KEYS[i][0]))
			return KEYS[i][1];
	if (!chord_parse(word, &key))
		return NULL;
	return key.code >= KEY_F1 || *word == '^' || word[1] == '-' ? word : NULL;
}

/* Whether tmux would take the word for a key with modifiers, such as C-Up. */
static bool is_modified_key(const char *word)
{
	const char *rest = word;
	uint32_t code;

	while (*rest && strchr("CcMmSs", *rest) && rest[1] == '-')
		rest += 2;
	return rest > word && *rest &&
	       (find_key(rest) || utf8_decode(bytes_of(rest), &code) == strlen(rest));
}

static int send_word(struct tmux_request *r, const char *word, struct error *err)
{
	const char *key = r->flags['l'] ? NULL : find_key(word);
	AUTO(pack_free) struct pack args = { 0 };

	pack_str(&args, "id", r->target->terminal);
	pack_exact(&args, key ? "key" : "text", key ? key : word);
	if (!key)
		pack_bool(&args, "paste", false);
	pack_int(&args, "token", id_new_token());
	return rpc_call(&r->server->padi, VERB_SEND, &args, RPC_FOREVER, NULL, err);
}

int tmux_send_keys(struct tmux_request *r, struct error *err)
{
	const struct strv *words = &r->words;

	for (size_t i = 0; i < words->count && !r->flags['l']; i++)
		if (!find_key(words->items[i]) && is_modified_key(words->items[i]))
			return FAIL(err, ERR_USAGE,
			            "kolu's tmux stand-in does not know the key %.40s",
			            words->items[i]);
	tmux_server_unlock(r->server);
	for (size_t i = 0; i < words->count; i++)
		if (*words->items[i] && send_word(r, words->items[i], err) < 0)
			return -1;
	return 0;
}
