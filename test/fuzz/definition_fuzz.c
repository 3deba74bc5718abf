/* Any bytes as an agent's definition. It is either refused with messages that are safe to print, or
 * it can be applied to a command line, a title, a screen and a row. */
#include "padi/sensors/agents/agent_command.h"
#include "padi/sensors/agents/agent_path.h"
#include "padi/sensors/agents/dialog_choices.h"
#include "padi/sensors/agents/screen_rules.h"
#include "padi/sensors/agents/transcript_rules.h"
#include "proto/config/ini_file.h"
#include "proto/lib/fd.h"
#include "proto/screen/row.h"
#include "test/support/vt_rig.h"
#include <sys/mman.h>

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size);

#define ROW                                                                                         \
	"{\"t\":1.5,\"a\":\"x\",\"n\":3,\"l\":[{\"text\":\"é\",\"a\":\"{\\\"cmd\\\":\\\"x\\\"}\"}" \
	",7,[]]}\n"

static void apply_to_screen(const struct definition *d)
{
	static struct viewport view;
	struct state_report title = { 0 }, controls = { 0 };
	struct dialog dialog;

	if (!view.cells) {
		AUTO(rig_freep) struct rig *rig = rig_new(12, 5);

		rig_type(rig, "a 日本?\r\n❯ 1. Yes\r\n  2. No\r\n> \33[2;31mx\33[4;3H");
		RIG_CHECK(viewport_open(rig_image(rig), &view) == 0);
	}
	screen_rules_read_title(d, "a \xff é", &title);
	screen_rules_read_controls(d, &view, &controls);
	screen_rules_read_box(d, &view);
	free(screen_rules_read_reply(d, &view, &(bool){ false }));
	RIG_CHECK(row_text_valid(bytes_of(title.name)) &&
	          row_text_valid(bytes_of(controls.question)));
	RIG_CHECK(dialog_read(d, &view, &dialog) == (dialog.count > 0));
	RIG_CHECK(dialog.selected < dialog.count && dialog_find_yes(&dialog) < dialog.count);
}

static void apply_to_files(const struct definition *d)
{
	static int fd = -1;
	AUTO(transcript_free) struct transcript t = { 0 };
	AUTO(strv_free) struct strv env = { 0 }, words = { 0 };
	json_auto_t *content = jsonl_parse(bytes_of(ROW));

	if (fd < 0) {
		fd = memfd_create("transcript", MFD_CLOEXEC);
		RIG_CHECK(fd_write_all(fd, bytes_of(ROW ROW)) == 0);
	}
	t.path = xasprintf("/proc/self/fd/%d", fd);
	transcript_rules_follow(d, &t);
	transcript_rules_read_pid_file(d, content, 3, &t);
	free(transcript_rules_text(&d->pid_file.id, content, 3));
	RIG_CHECK(t.facts.in_turn || !t.facts.in_tool);

	AUTO(freep) char *home = agent_path_home(d, &env, "/");
	AUTO(agent_path_free)
	struct agent_path path = agent_path_choose(d->transcript.path, &env, home);

	if (path.folder) {
		AUTO(freep)
		char *file = agent_path_fill(&path, (struct agent_path_values){ "id", "/", 3 });

		free(agent_path_id(&path, file));
	}
	agent_command_select(d, "id", &words);
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
	AUTO(strv_free) struct strv problems = { 0 };
	AUTO(definition_freep)
	struct definition *d =
	        definition_parse("chat", "chat.ini", (struct bytes){ data, size }, &problems);

	RIG_CHECK(!d == (problems.count > 0) && problems.count <= INI_PROBLEMS_MAX + 1);
	for (size_t i = 0; i < problems.count; i++)
		RIG_CHECK(row_text_valid(bytes_of(problems.items[i])));
	if (!d)
		return 0;
	/* shell-init puts this name into shell code. */
	RIG_CHECK(*d->program && !strpbrk(d->program, " \t\n'\"`$\\;&|<>(){}[]*?~#=/!"));
	apply_to_screen(d);
	apply_to_files(d);
	return 0;
}
