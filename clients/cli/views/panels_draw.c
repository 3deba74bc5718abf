/* The form for a new terminal, and the help, in the fleet view (fleet_parts.h). */
#include "clients/cli/views/fleet_parts.h"

enum { LABEL_COLS = 12, KEY_COLS = 12 };

void form_draw(const struct fleet_view *v, struct frame *f, struct area area)
{
	static const char *const FIELDS[CREATE_FIELDS][2] = {
		[FIELD_DIRECTORY] = { "Directory", "home" },
		[FIELD_WORKTREE] = { "Worktree", "none, or a new branch" },
		[FIELD_COMMAND] = { "Command", "a shell, or an agent: claude" },
		[FIELD_PROMPT] = { "Prompt", "none, or the agent's first" },
		[FIELD_NAME] = { "Name", "the worktree's" },
	};
	AUTO(freep) char *title = xasprintf("A new terminal on %s", v->form_host->name);
	unsigned gap = area.rows > CREATE_FIELDS + 2, y = area.top + gap;

	text_line_add_cut(frame_line(f, y++), BOLD, title, f->cols);
	y += gap;
	for (enum create_field i = 0; i < CREATE_FIELDS && y < area.top + area.rows; i++, y++) {
		struct text_line *line = frame_line(f, y);
		bool has_focus = i == v->focus && !v->is_creating;

		text_line_add(line, BOLD, bytes_of(has_focus ? "› " : "  "));
		text_line_add(line, has_focus ? BOLD : PLAIN, bytes_of(FIELDS[i][0]));
		text_line_fill(line, PLAIN, " ", LABEL_COLS + 1);
		text_field_draw(&v->form[i], f, y, has_focus);
		if (!v->form[i].text.len)
			text_line_add_cut(line, DIM, FIELDS[i][1], f->cols);
	}
}

void help_draw(struct fleet_view *v, struct frame *f, struct area area)
{
	AUTO(freep) char *detach = v->control_key ? xasprintf("%s d", v->control_key) : NULL;
	const char *const keys[][2] = {
		{ "↑ ↓ j k", "move" },
		{ "a", "the next that needs you" },
		{ "/", "filter; Enter attaches" },
		{ "Tab ← →", "another host" },
		{ "Enter", "attach; wakes it if need be" },
		{ "y n 0-9", "answer its dialog" },
		{ "t", "answer in your own words" },
		{ "p", "prompt its agent" },
		{ "i", "interrupt its agent" },
		{ "r", "read its conversation or history" },
		{ "d", "read its diff" },
		{ "m", "mark it as seen" },
		{ "c", "create a terminal" },
		{ ",", "rename it" },
		{ "z", "put it to sleep, or wake it" },
		{ "R", "restore all that are parked" },
		{ "x", "kill it" },
		{ "q Esc", "leave this view" },
		{ "click", "select; again to attach or answer" },
		{ detach, "detach" },
	};
	unsigned count = COUNT(keys) - !detach;

	v->help_scrolled = MIN(v->help_scrolled, count - MIN(count, area.rows));
	for (unsigned i = v->help_scrolled; i < MIN(count, v->help_scrolled + area.rows); i++) {
		struct text_line *line = frame_line(f, area.top + i - v->help_scrolled);

		text_line_add(line, PLAIN, bytes_of(" "));
		text_line_add(line, BOLD, bytes_of(keys[i][0]));
		text_line_fill(line, PLAIN, " ", MAX(KEY_COLS, line->cols + 1));
		text_line_add_cut(line, PLAIN, keys[i][1], f->cols);
	}
}
