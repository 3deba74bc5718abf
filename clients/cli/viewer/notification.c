#include "clients/cli/viewer/notification.h"

#include "proto/lib/id.h"
#include "proto/lib/strv.h"
#include "proto/lib/utf8.h"

enum { TEXT_MAX = 200 };

enum notification_kind { NOTIFY_BELL, NOTIFY_OSC_9, NOTIFY_OSC_99, NOTIFY_OSC_777 };

static enum notification_kind kind_by_name(const char *name)
{
	static const struct {
		const char *name;
		enum notification_kind kind;
	} TERMINALS[] = {
		{ "kitty", NOTIFY_OSC_99 },    { "iterm", NOTIFY_OSC_9 },
		{ "ghostty", NOTIFY_OSC_777 }, { "wezterm", NOTIFY_OSC_777 },
		{ "foot", NOTIFY_OSC_777 },    { "konsole", NOTIFY_OSC_777 },
		{ "contour", NOTIFY_OSC_777 },
	};

	for (size_t i = 0; name && i < COUNT(TERMINALS); i++)
		if (strcasestr(name, TERMINALS[i].name))
			return TERMINALS[i].kind;
	return NOTIFY_BELL;
}

/* A multiplexer's children inherit variables that describe the terminal outside it. */
static enum notification_kind kind_by_environment(void)
{
	enum notification_kind kind = NOTIFY_BELL;

	if (getenv("TMUX") || getenv("STY"))
		return kind;
	for (const char *const *name = WORDS("TERM", "TERM_PROGRAM", "LC_TERMINAL"); *name && !kind;
	     name++)
		kind = kind_by_name(getenv(*name));
	return kind;
}

/* A semicolon would end the field. */
static void add_text(struct buf *out, const char *text)
{
	size_t start = out->len;
	struct bytes shown = bytes_of(text);

	shown.len = utf8_whole_length(shown, TEXT_MAX);
	utf8_printable(out, shown);
	for (size_t i = start; i < out->len; i++)
		if (out->ptr[i] == ';')
			out->ptr[i] = ',';
}

void notification_format(const char *terminal_name, const char *title, const char *body,
                         struct buf *out)
{
	enum notification_kind kind =
	        *terminal_name ? kind_by_name(terminal_name) : kind_by_environment();
	unsigned id = (unsigned)id_new_token();

	if (kind == NOTIFY_BELL) {
		buf_byte(out, '\a');
		return;
	}
	/* An OSC 9 that starts with a number is a command to some terminals. */
	if (kind == NOTIFY_OSC_99)
		buf_printf(out, "\33]99;i=kolu%u:d=%d;", id, !*body);
	else
		buf_puts(out, kind == NOTIFY_OSC_9 ? "\33]9;kolu: " : "\33]777;notify;");
	add_text(out, title);
	if (kind == NOTIFY_OSC_99 && *body)
		buf_printf(out, "\33\\\33]99;i=kolu%u:p=body;", id);
	else if (kind == NOTIFY_OSC_777 || *body)
		buf_puts(out, kind == NOTIFY_OSC_9 ? ": " : ";");
	add_text(out, kind == NOTIFY_OSC_777 && !*body ? "kolu" : body);
	buf_puts(out, "\33\\");
}
