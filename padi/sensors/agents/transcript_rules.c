#include "padi/sensors/agents/transcript_rules.h"

#include "padi/sensors/agents/agent_files.h"
#include "padi/sensors/agents/special_rows.h"

/* The CPU time that patterns may take in one read of a file. */
#define BUDGET ((struct regex_budget){ .left_us = 500000 })

/* One read of a file, and the row that it has reached. */
struct row_reading {
	const struct definition *definition;
	const struct row_rules *rules;
	struct transcript *transcript;
	struct regex_budget budget;
	struct json_query_context query;
	char flags[sizeof JSON_QUERY_FLAGS " "];

	const json_t *row;
	int64_t last_row_at; /* when the `last_row` file was written, if the row is that; else 0 */
	const struct row_rule *rule;
	int64_t at;
	char request[NAME_SIZE]; /* the id of the request whose tokens the row counts */
	int64_t tokens;          /* -1 if it counts none */
};

static const struct json_query_context *query(struct row_reading *r)
{
	const struct transcript *t = r->transcript;
	char *end = stpcpy(r->flags, t->facts.in_turn ? "turn " : "");

	end = stpcpy(end, t->facts.in_tool ? "tool " : "");
	end = stpcpy(end, t->facts.in_background ? "background " : "");
	end = stpcpy(end, t->turns.at[0].is_command ? "command " : "");
	end = stpcpy(end, t->turns.at[0].outcome == OUTCOME_FAILED ? "failed " : "");
	stpcpy(end, *t->facts.name ? "named" : "");
	r->query.flags = r->flags;
	r->query.budget = &r->budget;
	return &r->query;
}

static int64_t sum_counts(struct row_reading *r, const struct row_action *a, size_t first)
{
	int64_t sum = 0;

	for (size_t i = first; i < a->path_count; i++) {
		json_auto_t *value = json_path_get(&a->paths[i], r->row, query(r));

		sum += json_get_count(value, "");
	}
	return sum;
}

/* An ISO 8601 time, or a number of seconds or milliseconds. */
static void read_time(struct row_reading *r, const struct row_action *a)
{
	json_auto_t *value = json_path_get(a->paths, r->row, query(r));
	double number = json_number_value(value);
	int64_t at = number > 0 && number < 1e11 ? (int64_t)(number * 1000)
	             : json_is_number(value)     ? json_get_count(value, "")
	                                         : json_get_time(value, "");

	r->at = MAX(r->at, at);
}

static void read_prompt(struct row_reading *r, const char *text)
{
	const struct pattern_rules *filters = &r->definition->prompt_filters;
	struct transcript *t = r->transcript;
	AUTO(freep) char *prompt = xstrdup(text);

	/* A prompt's time identifies its turn, and the file's time is not the one that the prompt
	 * will have in the list. So this one only helps to find the conversation. */
	if (r->last_row_at && (!t->is_candidate || t->facts.prompted))
		return;
	for (size_t i = 0; i < filters->count; i++) {
		struct buf rest = { 0 };

		regex_remove(filters->items[i].regex, bytes_of(prompt), &r->budget, &rest);
		free(prompt);
		prompt = buf_str(&rest);
	}
	if (t->awaits_prompt && t->facts.in_turn)
		text_set(&t->turns.at[0].prompt, prompt);
	else
		transcript_prompt(t, r->at, prompt);
	t->awaits_prompt = false;
}

/* The arguments may be JSON within a string. */
static void read_call(struct row_reading *r, const struct row_action *a, const json_t *call)
{
	AUTO(freep) char *name = json_path_text(&a->paths[1], call, query(r));
	json_auto_t *input = a->path_count > 2 ? json_path_get(&a->paths[2], call, query(r)) : NULL;
	json_auto_t *parsed =
	        json_is_string(input) ? jsonl_parse(bytes_of(json_string_value(input))) : NULL;

	transcript_tool_call(r->transcript, r->at, name, parsed ? parsed : input);
}

static void read_calls(struct row_reading *r, const struct row_action *a)
{
	json_auto_t *calls = json_path_get(a->paths, r->row, query(r));

	if (json_is_object(calls))
		read_call(r, a, calls);
	for (size_t i = 0; i < json_array_size(calls); i++)
		read_call(r, a, json_array_get(calls, i));
}

static void read_turn(struct row_reading *r, const char *word)
{
	struct transcript *t = r->transcript;

	if (word_in(word, "started unprompted")) {
		transcript_prompt(t, r->at, NULL);
		t->awaits_prompt = streq(word, "started");
	} else if (streq(word, "limited")) {
		t->turns.at[0].is_limited = t->turns.at[0].outcome == OUTCOME_FAILED;
	} else if (streq(word, "continues")) {
		transcript_tool_result(t, r->at);
	} else {
		transcript_end(t, r->at,
		               streq(word, "interrupted") ? OUTCOME_INTERRUPTED : OUTCOME_DONE);
		t->facts.in_background = streq(word, "background");
	}
}

static void read_state(struct row_reading *r, const char *word)
{
	struct transcript_facts *f = &r->transcript->facts;

	f->report = (struct state_report){
		.state = streq(word, "working")           ? AGENT_THINKING
		         : word_in(word, "awaiting menu") ? AGENT_AWAITING_USER
		                                          : AGENT_WAITING,
		.background = streq(word, "background"),
		.rule = r->rule->name,
	};
	f->in_dialog = streq(word, "menu");
	f->report_at = r->at;
}

static void read_text(struct row_reading *r, const struct row_action *a)
{
	AUTO(freep) char *text = json_path_text(a->paths, r->row, query(r));
	struct transcript *t = r->transcript;

	if (a->type == ACTION_PROMPT)
		read_prompt(r, text);
	else if (a->type == ACTION_ERROR)
		transcript_fail(t, r->at, text, sum_counts(r, a, 1));
	else if (a->type == ACTION_REPLY)
		transcript_reply(t, r->at, text);
	else if (a->type == ACTION_QUESTION && t->facts.in_tool &&
	         r->rules == &r->definition->transcript.rules)
		transcript_question(t, text);
	else if (a->type == ACTION_QUESTION)
		TEXT_SET_LINE(t->facts.report.question, text);
	else if (a->type == ACTION_REQUEST)
		TEXT_SET_LINE(r->request, text);
	else if (a->type == ACTION_NAME && *text)
		TEXT_SET_LINE(t->facts.name, text);
	else if (a->type == ACTION_MODEL && *text)
		TEXT_SET_LINE(t->facts.model, text);
	else if (a->type == ACTION_DIRECTORY && *text)
		text_set(&t->directory, text);
}

static void read_tokens(struct row_reading *r, const struct row_action *a)
{
	int64_t count = sum_counts(r, a, 0);

	if (a->type == ACTION_TOTAL_TOKENS)
		r->tokens = MAX(r->tokens, count);
	else if (a->type != ACTION_CONTEXT_TOKENS)
		r->tokens = MAX(r->tokens, 0) + count;
	if (count && (a->type == ACTION_INPUT_TOKENS || a->type == ACTION_CONTEXT_TOKENS))
		r->transcript->facts.tokens = count;
}

static void run_actions(struct row_reading *r, const struct row_rule *rule)
{
	r->rule = rule;
	for (size_t i = 0; i < rule->count; i++) {
		const struct row_action *a = &rule->actions[i];

		if (!json_condition_holds(&a->only_if, r->row, query(r)))
			continue;
		if (a->type == ACTION_TIME)
			read_time(r, a);
		else if (a->type == ACTION_STATE)
			read_state(r, a->word);
		else if (a->type == ACTION_TURN)
			read_turn(r, a->word);
		else if (a->type == ACTION_TOOL)
			read_calls(r, a);
		else if (a->type >= ACTION_CONTEXT_TOKENS)
			read_tokens(r, a);
		else
			read_text(r, a);
	}
}

static void run_first_rule(struct row_reading *r)
{
	for (size_t i = 0; i < r->rules->count && !r->budget.is_spent; i++) {
		r->rule = &r->rules->items[i];
		if (json_condition_holds(&r->rule->when, r->row, query(r))) {
			run_actions(r, r->rule);
			if (r->rule->count && r->rules == &r->definition->transcript.rules)
				r->transcript->facts.last_rule = r->rule->name;
			return;
		}
	}
}

static void read_row(void *context, const json_t *row)
{
	struct row_reading *r = context;
	struct transcript *t = r->transcript;

	if (!row)
		transcript_restart(t);
	if (!row || t->facts.slow_rule)
		return;
	r->row = row;
	r->at = r->last_row_at;
	*r->request = 0;
	r->tokens = -1;
	run_actions(r, &r->rules->always);
	if (r->rules != &r->definition->transcript.rules ||
	    !special_rows_read(r->definition, t, row, r->at))
		run_first_rule(r);
	if (r->tokens >= 0)
		transcript_usage(t, r->request, r->tokens);
	/* Rows are missing from here on, so whatever state they have given would soon be wrong. */
	if (r->budget.is_spent) {
		t->facts.slow_rule = r->rule->name;
		t->facts.report = (struct state_report){ 0 };
	}
}

char *transcript_rules_last_row_path(const struct definition *definition,
                                     const struct transcript *t)
{
	const char *slash = t->path ? strrchr(t->path, '/') : NULL;

	if (!slash || !definition->transcript.last_row)
		return NULL;
	AUTO(agent_path_free)
	struct agent_path path = { xstrndup(t->path, (size_t)(slash - t->path)),
		                   xstrdup(definition->transcript.last_row) };

	return agent_path_fill(&path, (struct agent_path_values){ .id = t->facts.id });
}

/* Read a transcript that is one JSON value from its start, as any part of it may have changed. */
static void read_document(struct row_reading *r)
{
	struct transcript *t = r->transcript;
	AUTO(freep) char *last_path = transcript_rules_last_row_path(r->definition, t);
	int64_t last_at = last_path ? agent_files_mtime(last_path) : 0;
	json_auto_t *last = last_at ? jsonl_whole(last_path) : NULL;
	json_auto_t *document = jsonl_whole(t->path);
	json_auto_t *again = last_at ? jsonl_whole(last_path) : NULL;

	/* If the last row has changed meanwhile, it may not fit the others. Another read follows.
	 */
	if (t->facts.slow_rule ||
	    (last && (!json_equal(last, again) || agent_files_mtime(last_path) != last_at)))
		return;
	/* A file that is being rewritten, or is too large, takes nothing away but the state. */
	if (!document) {
		t->facts.report = (struct state_report){ 0 };
		t->facts.in_dialog = false;
		return;
	}
	json_auto_t *rows = json_path_get(&r->definition->transcript.rows, document, query(r));

	transcript_restart(t);
	for (size_t i = 0; i < json_array_size(rows); i++)
		if (json_is_object(json_array_get(rows, i)))
			read_row(r, json_array_get(rows, i));
	r->last_row_at = last_at;
	if (json_is_object(last))
		read_row(r, last);
}

void transcript_rules_follow(const struct definition *definition, struct transcript *t)
{
	struct row_reading r = { definition, &definition->transcript.rules, t, .budget = BUDGET };

	if (definition->transcript.rows.count)
		read_document(&r);
	else
		jsonl_follow(&t->position, t->path, read_row, &r);
}

void transcript_rules_read_until(const struct definition *definition, const char *path, off_t end,
                                 struct transcript *t)
{
	jsonl_read_until(path, end, read_row,
	                 &(struct row_reading){ definition, &definition->transcript.rules, t,
	                                        .budget = BUDGET });
}

void transcript_rules_read_pid_file(const struct definition *definition, const json_t *content,
                                    int pid, struct transcript *t)
{
	const struct row_rules *rules = &definition->pid_file.rules;

	if (row_rules_have(rules, ACTION_STATE, NULL)) {
		t->facts.report = (struct state_report){ 0 };
		t->facts.in_dialog = false;
	}
	read_row(&(struct row_reading){ definition, rules, t, .budget = BUDGET, .query.pid = pid },
	         content);
}

char *transcript_rules_text(const struct json_path *path, const json_t *row, int pid)
{
	return json_path_text(path, row,
	                      &(struct json_query_context){ .budget = &BUDGET, .pid = pid });
}
