/* row_rule.h: the rules that say what a row of an agent's transcript, or its pid file, means.
 *
 * A rule is a `when` line with a condition, and the actions on the lines after it. Only the first
 * rule whose condition holds is used. Actions that stand before any `when` are for every row. */
#pragma once
#include "proto/agents/json_query.h"

/* ACTION(id, name, fewest paths, most paths, words, is for a pid file too). An action takes either
 * paths or one of the words. Those that count tokens come last. */
#define ROW_ACTIONS(ACTION)                                                                        \
	ACTION(ACTION_TIME, "time", 1, 1, NULL, true)                                              \
	ACTION(ACTION_STATE, "state", 0, 0, "working awaiting menu waiting background", true)      \
	ACTION(ACTION_QUESTION, "question", 1, 1, NULL, true)                                      \
	ACTION(ACTION_NAME, "name", 1, 1, NULL, true)                                              \
	ACTION(ACTION_MODEL, "model", 1, 1, NULL, true)                                            \
	ACTION(ACTION_DIRECTORY, "directory", 1, 1, NULL, true)                                    \
	ACTION(ACTION_PROMPT, "prompt", 1, 1, NULL, false)                                         \
	ACTION(ACTION_REPLY, "reply", 1, 1, NULL, false)                                           \
	ACTION(ACTION_TOOL, "tool", 2, 3, NULL, false)                                             \
	ACTION(ACTION_TURN, "turn", 0, 0,                                                          \
	       "started unprompted continues done interrupted background limited", false)          \
	ACTION(ACTION_ERROR, "error", 1, 2, NULL, false)                                           \
	ACTION(ACTION_REQUEST, "request", 1, 1, NULL, false)                                       \
	ACTION(ACTION_CONTEXT_TOKENS, "context_tokens", 1, ROW_ACTION_PATHS, NULL, false)          \
	ACTION(ACTION_INPUT_TOKENS, "input_tokens", 1, ROW_ACTION_PATHS, NULL, false)              \
	ACTION(ACTION_OUTPUT_TOKENS, "output_tokens", 1, ROW_ACTION_PATHS, NULL, false)            \
	ACTION(ACTION_TOTAL_TOKENS, "total_tokens", 1, ROW_ACTION_PATHS, NULL, false)

enum { ROW_ACTION_PATHS = 6 };

#define ROW_ACTION_ID(id, ...) id,
enum row_action_type { ROW_ACTIONS(ROW_ACTION_ID) ROW_ACTION_COUNT };

struct row_action {
	enum row_action_type type;
	struct json_path paths[ROW_ACTION_PATHS];
	size_t path_count;
	char *word;
	struct json_condition only_if; /* without tests if there is no `if` */
};

struct row_rule {
	char *name; /* for `explain`, such as "pi.ini:31 (when)" */
	struct json_condition when;
	struct row_action *actions;
	size_t count;
};

/* Zero-initialised is empty. */
struct row_rules {
	struct row_rule always; /* has no condition */
	struct row_rule *items;
	size_t count;
};

/* The name of an action, or NULL if that kind of file has no such action. */
const char *row_action_name(enum row_action_type type, bool is_pid_file);
/* Both append the reason for a failure to *why. A rule is added even then, for its actions. */
bool row_rules_add(struct row_rules *rules, const char *condition, const char *name,
                   struct buf *why);
bool row_rule_add_action(struct row_rule *rule, enum row_action_type type, const char *text,
                         struct buf *why);
/* word may be NULL, for any. */
bool row_rules_have(const struct row_rules *rules, enum row_action_type type, const char *word);
void row_rules_free(struct row_rules *rules);
