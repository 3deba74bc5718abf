#include "proto/advice/brain_config.h"

struct never_send *brain_config_load(struct config *config, struct error *err)
{
	AUTO(freep) char *path = config_path();
	const struct config_value *set = config->values;

	config_load(config);
	/* Otherwise a mistyped never_send would silently leave the default list in force. */
	if (config->problems.count) {
		error_set(err, ERR_UNCONFIGURED,
		          "the brain does not work on a config file with a mistake: %s",
		          config->problems.items[0]);
		return NULL;
	}
	if (!*set[CONFIG_COMMITTEE_LENS_MODEL].text || !*set[CONFIG_COMMITTEE_ARBITER_MODEL].text) {
		error_set(err, ERR_UNCONFIGURED,
		          "the brain is not configured. In %.600s, under [committee], set "
		          "lens_model and arbiter_model; and as needed api (anthropic or openai), "
		          "key_file and url",
		          path ? path : "the config file");
		return NULL;
	}
	return never_send_load(set[CONFIG_BRAIN_NEVER_SEND].text, err);
}
