#include "proto/agents/row_rule.h"

#include "proto/lib/strv.h"

#define ROW_ACTION_ROW(id, ...) [id] = { __VA_ARGS__ },
static const struct action_info {
	const char *name;
	size_t paths_min, paths_max;
	const char *words;
	bool is_for_pid_file;
} ACTIONS[] = { ROW_ACTIONS(ROW_ACTION_ROW) };

const char *row_action_name(enum row_action_type type, bool is_pid_file)
{
	return !is_pid_file || ACTIONS[type].is_for_pid_file ? ACTIONS[type].name : NULL;
}

bool row_rules_add(struct row_rules *rules, const char *condition, const char *name,
                   struct buf *why)
{
	rules->items = xgrow(rules->items, rules->count, sizeof *rules->items);
	rules->items[rules->count] = (struct row_rule){ .name = xstrdup(name) };
	return json_condition_parse(&condition, &rules->items[rules->count++].when, why);
}

/* Take a word, and the blanks after it, off the front of *in if it is there. */
static bool take_word(const char **in, const char *word)
{
	if (!starts_with(*in, word) || !strchr(" \t", (*in)[strlen(word)]))
		return false;
	*in += strlen(word);
	*in += strspn(*in, " \t");
	return true;
}

static bool parse_word(const char **in, struct row_action *out, struct buf *why)
{
	out->word = xstrndup(*in, strcspn(*in, " \t"));
	if (word_in(out->word, ACTIONS[out->type].words))
		return take_word(in, out->word);
	buf_printf(why, "it cannot be \"%.30s\"; it takes one of: %s", out->word,
	           ACTIONS[out->type].words);
	return false;
}

static bool parse_paths(const char **in, struct row_action *out, struct buf *why)
{
	const struct action_info *info = &ACTIONS[out->type];
	bool is_sum = info->paths_max == ROW_ACTION_PATHS;

	while (out->path_count < info->paths_max && **in &&
	       !take_word(&(const char *){ *in }, "if")) {
		if (is_sum && out->path_count && **in == '+')
			*in += 1 + strspn(*in + 1, " \t");
		if (!json_path_parse(in, &out->paths[out->path_count++], why))
			return false;
	}
	if (out->path_count < info->paths_min)
		buf_puts(why,
		         out->type == ACTION_TOOL
		                 ? "it takes the path of the calls, then those of a call's name "
		                   "and arguments"
		                 : "it takes a path, such as message.content");
	return out->path_count >= info->paths_min;
}

bool row_rule_add_action(struct row_rule *rule, enum row_action_type type, const char *text,
                         struct buf *why)
{
	rule->actions = xgrow(rule->actions, rule->count, sizeof *rule->actions);
	struct row_action *action = &rule->actions[rule->count++];

	*action = (struct row_action){ .type = type };
	if (!(ACTIONS[type].words ? parse_word : parse_paths)(&text, action, why))
		return false;
	if (take_word(&text, "if"))
		return json_condition_parse(&text, &action->only_if, why);
	if (*text)
		buf_printf(why, "expected `if` or the end of the line at \"%.20s\"", text);
	return !*text;
}

static bool rule_has(const struct row_rule *rule, enum row_action_type type, const char *word)
{
	for (size_t i = 0; i < rule->count; i++)
		if (rule->actions[i].type == type &&
		    (!word || streq_ptr(rule->actions[i].word, word)))
			return true;
	return false;
}

bool row_rules_have(const struct row_rules *rules, enum row_action_type type, const char *word)
{
	for (size_t i = 0; i < rules->count; i++)
		if (rule_has(&rules->items[i], type, word))
			return true;
	return rule_has(&rules->always, type, word);
}

static void rule_free(struct row_rule *rule)
{
	for (struct row_action *a = rule->actions; rule->count; a++, rule->count--) {
		for (size_t i = 0; i < a->path_count; i++)
			json_path_free(&a->paths[i]);
		free(a->word);
		json_condition_free(&a->only_if);
	}
	free(rule->actions);
	free(rule->name);
	json_condition_free(&rule->when);
}

void row_rules_free(struct row_rules *rules)
{
	rule_free(&rules->always);
	for (size_t i = 0; i < rules->count; i++)
		rule_free(&rules->items[i]);
	free(rules->items);
	*rules = (struct row_rules){ 0 };
}
