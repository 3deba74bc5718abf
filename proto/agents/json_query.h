/* json_query.h: the paths and conditions with which a definition picks values from JSON.
 *
 *   path       keys joined by dots, as in message.content.0.text; "." alone is the value itself.
 *              A number is an index, from the end if negative. [CONDITION] keeps the items of a
 *              list for which that holds, and a key after a list takes that key of each item.
 *   condition  tests with blanks between them, which must all hold.
 *   test       PATH (it is there, and not null, false, 0 or empty), !PATH, PATH=A|B, PATH!=A|B,
 *              PATH~PATTERN, PATH!~PATTERN, @FLAG or !@FLAG. A value or a key may be in double
 * quotes. The value {pid} is the agent's process id. */
#pragma once
#include <jansson.h>

#include "proto/agents/regex.h"

/* What @FLAG can name. docs/agent-definitions.md says what each means. */
#define JSON_QUERY_FLAGS "turn tool background command failed named"

struct json_path {
	struct json_step *steps;
	size_t count;
};

struct json_condition {
	struct json_test *tests;
	size_t count;
};

struct json_query_context {
	const char *flags; /* those that hold, with spaces between them; may be NULL */
	struct regex_budget *budget;
	int pid;
};

/* Each takes its text off the front of *in, and the blanks after it. On failure the reason is
 * appended to *why. *out starts zeroed, and must be freed in either case. */
bool json_path_parse(const char **in, struct json_path *out, struct buf *why);
bool json_condition_parse(const char **in, struct json_condition *out, struct buf *why);
void json_path_free(struct json_path *path);
void json_condition_free(struct json_condition *condition);

/* Whether one of its filters compares a value with {pid}. */
bool json_path_tests_pid(const struct json_path *path);
/* A new reference, or NULL. */
json_t *json_path_get(const struct json_path *path, const json_t *from,
                      const struct json_query_context *context);
/* The value as json_query_text gives it. The caller frees. */
char *json_path_text(const struct json_path *path, const json_t *from,
                     const struct json_query_context *context);
bool json_condition_holds(const struct json_condition *condition, const json_t *value,
                          const struct json_query_context *context);

/* A value as text. A message's content, which is a list of parts, gives the `text` of each that is
 * not a thought, on a line of its own. NULL gives "". The caller frees. */
char *json_query_text(const json_t *value);
