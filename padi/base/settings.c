#include "padi/base/settings.h"

#include "padi/base/reload.h"

static struct config current, fresh;
static struct strv logged;
static bool has_values, is_sound;

bool settings_are_sound(void)
{
	return is_sound;
}

const struct config_value *settings_get(enum config_key key)
{
	if (!has_values)
		config_parse("", bytes_of(""), &current);
	has_values = true;
	return &current.values[key];
}

static int load(void *context UNUSED, struct error *err UNUSED)
{
	config_load(&fresh);
	return 0;
}

static void on_loaded(void *context UNUSED, const struct error *err)
{
	is_sound = !err && !fresh.unreadable && !fresh.problems.count;
	reload_log_problems(&logged, &fresh.problems);
	if (err || fresh.unreadable) {
		config_free(&fresh);
	} else {
		config_free(&current);
		current = fresh;
		has_values = true;
	}
	memset(&fresh, 0, sizeof fresh);
}

void settings_refresh(loop_fn *done, void *context)
{
	static struct reload reload = { .read = load, .publish = on_loaded };

	reload_request(&reload, done, context);
}
