/* Any text as status reports, as a command line, and as what an agent draws. */
#include "padi/base/definitions.h"
#include "padi/sensors/agents/agent_command.h"
#include "padi/sensors/agents/dialog_choices.h"
#include "padi/sensors/agents/osc7501.h"
#include "padi/sensors/agents/screen_rules.h"
#include "proto/screen/row.h"
#include "test/support/vt_rig.h"

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size);

static void as_reports(struct bytes text)
{
	struct osc7501_status status;

	osc7501_parse(text, (struct bytes){ text.ptr, text.len / 2 }, &status);
	RIG_CHECK(row_text_valid(bytes_of(status.report.question)));
	RIG_CHECK(row_text_valid(bytes_of(status.app)));
	RIG_CHECK(row_text_valid(bytes_of(status.summary)));
}

/* A resume command starts the same agent, and is its own resume command. */
static void as_command(const char *line, const char *kind)
{
	AUTO(strv_free) struct strv argv = { 0 }, once = { 0 }, twice = { 0 };

	agent_command_matches(line);
	strv_add(&argv, definitions_find(kind)->program);
	for (size_t len; *line; line += len + (line[len] != 0)) {
		len = strcspn(line, " ");
		strv_take(&argv, xstrndup(line, len));
	}
	if (!agent_command_resume(kind, &argv, "id", &once))
		return;
	RIG_CHECK(agent_command_resume(kind, &once, "id", &twice));
	RIG_CHECK(twice.count <= once.count);
}

static void as_dialog(const struct definition *a, const struct viewport *view)
{
	struct dialog dialog;

	RIG_CHECK(dialog_read(a, view, &dialog) == (dialog.count > 0));
	RIG_CHECK(dialog.selected < dialog.count && row_text_valid(bytes_of(dialog.question)));
	for (int i = 0; i < dialog.count; i++)
		RIG_CHECK(row_text_valid(bytes_of(dialog.choices[i].label)));
	int yes = dialog_find_yes(&dialog);

	RIG_CHECK(yes < 0 || yes != dialog_find_no(&dialog));
}

static void as_screen(struct bytes output, const struct definition *a)
{
	AUTO(rig_freep) struct rig *rig = rig_new(24, 6);
	AUTO(viewport_free) struct viewport view = { 0 };
	struct state_report report = { 0 };

	rig_feed(rig, output);
	RIG_CHECK(viewport_open(rig_image(rig), &view) == 0);
	screen_rules_read_box(a, &view);
	screen_rules_read_controls(a, &view, &report);
	RIG_CHECK(row_text_valid(bytes_of(report.question)));
	RIG_CHECK(row_text_valid(bytes_of(report.retry)));
	as_dialog(a, &view);
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
	if (!size)
		return 0;
	struct bytes text = { data + 1, size - 1 };
	const char *kind = definitions_get()->items[data[0] % definitions_get()->count]->kind;
	AUTO(freep) char *line = xstrndup((const char *)text.ptr, text.len);

	as_reports(text);
	as_command(line, kind);
	as_screen(text, definitions_find(kind));
	return 0;
}
