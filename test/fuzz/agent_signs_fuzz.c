/* Any text as status reports, as a command line, and as what an agent draws. */
#include "padi/sensors/agents/adapter.h"
#include "padi/sensors/agents/launch.h"
#include "padi/sensors/agents/status.h"
#include "proto/screen/row.h"
#include "test/support/vt_rig.h"

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size);

static const char *const KINDS[] = { "claude-code", "codex", "gemini", "opencode" };

static void as_reports(struct bytes text)
{
	struct status status;

	status_read(text, (struct bytes){ text.ptr, text.len / 2 }, &status);
	RIG_CHECK(row_text_valid(bytes_of(status.sign.question)));
	RIG_CHECK(row_text_valid(bytes_of(status.app)));
	RIG_CHECK(row_text_valid(bytes_of(status.summary)));
}

/* A resume command starts the same agent, and is its own resume command. */
static void as_command(const char *line, const char *kind)
{
	AUTO(strv_free) struct strv argv = { 0 }, once = { 0 }, twice = { 0 };

	agent_is_command(line);
	strv_add(&argv, adapter_of_kind(kind)->program);
	for (size_t len; *line; line += len + (line[len] != 0)) {
		len = strcspn(line, " ");
		strv_take(&argv, xstrndup(line, len));
	}
	if (!agent_resume_command(kind, &argv, "id", &once))
		return;
	RIG_CHECK(agent_resume_command(kind, &once, "id", &twice));
	RIG_CHECK(twice.count <= once.count);
}

static void as_screen(struct bytes output, const struct adapter *a)
{
	AUTO(rig_freep) struct rig *rig = rig_new(24, 6);
	AUTO(view_free) struct view view = { 0 };
	struct sign sign = { 0 };

	rig_feed(rig, output);
	RIG_CHECK(view_open(rig_image(rig), &view) == 0);
	a->box(&view);
	if (a->read_controls)
		a->read_controls(&view, &sign);
	RIG_CHECK(row_text_valid(bytes_of(sign.question)));
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
	if (!size)
		return 0;
	struct bytes text = { data + 1, size - 1 };
	const char *kind = KINDS[data[0] % COUNT(KINDS)];
	AUTO(freep) char *line = xstrndup((const char *)text.ptr, text.len);

	as_reports(text);
	as_command(line, kind);
	as_screen(text, adapter_of_kind(kind));
	return 0;
}
