#include "clients/common/command.h"

const struct flag command_common_flags[] = {
	{ "state-root", "DIR", "use the daemons of this state root", false },
	{ "socket", "PATH", "use the padi on this socket, and start none", false },
	{ "host", "SSH", "use the daemons on this host: an ssh alias, or user@host", false },
	{ "help", NULL, "show this help (also -h)", false },
	{ "version", NULL, "show the version and the build (also -v)", false },
	{ 0 },
};

static const struct command **commands;
static size_t count;

static bool is_listed_before(const struct command *a, const struct command *b)
{
	return a->group == b->group ? a->place < b->place : a->group < b->group;
}

void command_register(struct command *c, const char *id, enum command_group group, int place)
{
	size_t at = count++;

	c->name = c->name ? c->name : id;
	c->group = group;
	c->place = place;
	commands = xrealloc(commands, count * sizeof(struct command *));
	for (; at && is_listed_before(c, commands[at - 1]); at--)
		commands[at] = commands[at - 1];
	commands[at] = c;
}

const struct command *command_at(size_t index)
{
	return index < count ? commands[index] : NULL;
}

const char *command_group_title(size_t index)
{
	static const char *const TITLES[] = {
		[GROUP_TERMINALS] = "Terminals",
		[GROUP_IO] = "Reading and typing",
		[GROUP_AGENTS] = "Agents",
		[GROUP_RESTORE] = "Keeping and bringing back",
		[GROUP_REMOTE] = "The browser and other hosts",
		[GROUP_DAEMONS] = "The daemons and set-up",
	};
	enum command_group group = commands[index]->group;

	return index && commands[index - 1]->group == group ? NULL : TITLES[group];
}

const struct command *command_find(const char *name)
{
	for (size_t i = 0; i < count; i++)
		if (streq(commands[i]->name, name) || streq_ptr(commands[i]->alias, name))
			return commands[i];
	return NULL;
}
