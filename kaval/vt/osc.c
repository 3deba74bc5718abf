/* Dispatch each OSC. Viewers get only the *silent* ones, to which a terminal sends no reply. */
#include "kaval/vt/fields.h"
#include "kaval/vt/terminal.h"

/* Keep "id=x;URI", with bytes past ASCII percent-encoded. An empty URI ends the link. */
static void set_link(struct vt *vt, struct bytes text)
{
	struct bytes id = field_value(field_next(&text, ';'), "id=");
	AUTO(buf_free) struct buf link = { 0 };

	vt->s.cursor.pen.link = 0;
	if (!text.len)
		return;
	if (id.len)
		buf_printf(&link, "id=%.*s", (int)id.len, id.ptr);
	buf_byte(&link, ';');
	for (size_t i = 0; i < text.len; i++) {
		if (text.ptr[i] < 0x80)
			buf_byte(&link, text.ptr[i]);
		else
			buf_printf(&link, "%%%02X", text.ptr[i]);
	}
	if (row_link_valid(buf_bytes(&link)))
		vt->s.cursor.pen.link = link_intern(vt, buf_bytes(&link));
}

static void shell_mark(struct vt *vt, struct bytes text, bool has_command_line)
{
	struct bytes rest = text, kind = field_next(&rest, ';');

	if (kind.len == 1 && kind.ptr[0] >= 'A' && kind.ptr[0] <= 'D')
		metadata_set(vt, SCREEN_MARK_PROMPT + kind.ptr[0] - 'A', text);
	else if (has_command_line && field_is(kind, "E"))
		metadata_set(vt, SCREEN_COMMAND_LINE, rest);
}

/* A kitty notification can ask for capabilities, or for reports of clicks and closing. */
static bool notification_is_silent(struct bytes text)
{
	struct bytes metadata = field_next(&text, ';'), kind = field_value(metadata, "p=");
	struct bytes actions = field_value(metadata, "a=");

	while (actions.len)
		if (field_is(field_next(&actions, ','), "report"))
			return false;
	return !field_has(metadata, '?') && !field_is(kind, "alive") &&
	       !field_is(field_value(metadata, "c="), "1");
}

static bool iterm_command_is_silent(struct bytes text)
{
	static const char *const silent[] = {
		"CurrentDir", "RemoteHost", "RequestAttention",        "SetBadgeFormat",
		"SetMark",    "SetUserVar", "ShellIntegrationVersion", "Copy",
	};
	struct bytes name = field_next(&text, '=');

	for (size_t i = 0; i < COUNT(silent); i++)
		if (field_is(name, silent[i]))
			return true;
	return false;
}

bool osc_run(struct vt *vt, struct bytes text)
{
	int command = field_number(field_next(&text, ';'), 10);

	switch (command) {
	case 0:
	case 2:
		metadata_set_title(vt, text);
		return true;
	case 1:   /* icon name */
	case 9:   /* notification, progress */
	case 777: /* notification */
		return true;
	case 4:
	case 10 ... 12:
	case 104:
	case 110 ... 112:
		return palette_run(vt, (unsigned)command, text);
	case 7:
		metadata_set(vt, SCREEN_DIRECTORY, text);
		return true;
	case 8:
		set_link(vt, text);
		return true;
	case 22: /* pointer shape */
	case 52: /* clipboard */
		return !field_has(text, '?');
	case 99:
		return notification_is_silent(text);
	case 133:
	case 633:
		shell_mark(vt, text, command == 633);
		return true;
	case 1337:
		return iterm_command_is_silent(text);
	case 7501:
		if (field_strip(&text, "?")) {
			query_reply(vt, "\033]7501;?\033\\");
			return false;
		}
		metadata_add_status(vt, text);
		return true;
	case 7577: /* the command is for this terminal, and not for a viewer's */
		metadata_add_resume(vt, text);
		return false;
	default:
		return false;
	}
}
