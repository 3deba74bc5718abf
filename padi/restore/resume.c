#include "padi/restore/resume.h"

#include "padi/sensors/agents/launch.h"
#include "padi/shell/command.h"

bool resume_is_possible(const char *kind, const struct strv *argv)
{
	AUTO(strv_free) struct strv words = { 0 };

	return agent_resume_command(kind, argv, NULL, &words);
}

/* The variables go on the line, where the shell's start-up files cannot replace them. */
char *resume_command(const struct saved_agent *a)
{
	AUTO(strv_free) struct strv words = { 0 };
	struct buf line = { 0 };

	if (!a->kind || !agent_resume_command(a->kind, &a->argv, a->session_id, &words))
		return NULL;
	for (size_t i = 0; i < a->env.count; i++) {
		char *name = a->env.items[i], *text = strchr(name, '=');

		if (!text)
			continue;
		AUTO(freep)
		char *quoted = command_quote(&(struct strv){ (char *[]){ text + 1 }, 1 });
		buf_printf(&line, "%.*s=%s ", (int)(text - name), name, quoted);
	}
	AUTO(freep) char *command = command_quote(&words);
	buf_puts(&line, command);
	return buf_str(&line);
}
