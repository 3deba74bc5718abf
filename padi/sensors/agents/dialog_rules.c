#include "padi/sensors/agents/dialog_rules.h"

#include <ctype.h>

#include "padi/sensors/agents/screen_rules.h"
#include "padi/sensors/agents/screen_text.h"

enum { GAP_ROWS = 8 }; /* at most this many rows describe a choice */

/* One match of a rule. */
struct choice_match {
	const struct regex *regex;
	const struct regex_subject *subject;
	struct regex_budget *budget;
	size_t start;
};

/* Empty if the rule has no such group. */
static void copy_group(const struct choice_match *m, const char *name, char out[static LINE_SIZE])
{
	struct regex_span span = { 0 };

	regex_find(m->regex, m->subject, m->start, name, m->budget, &span);
	screen_text_copy(m->subject->text, span, out, LINE_SIZE);
}

static int read_rule(struct choice_match *m, const struct screen_text *text, struct dialog *out)
{
	int first_row = -1, last_row = -1;
	struct regex_span whole;

	for (size_t from = 0;
	     regex_find(m->regex, m->subject, from, NULL, m->budget, &whole) && whole.end > from;
	     from = whole.end) {
		int row = screen_text_row(text, whole.start);
		char number[LINE_SIZE], mark[LINE_SIZE];

		m->start = from;
		copy_group(m, "number", number);
		copy_group(m, "selected", mark);
		int shown = (int)(strtoul(number, NULL, 10) % 1000);
		int previous = out->count ? out->choices[out->count - 1].number : 0;

		if (!out->count || row - last_row > GAP_ROWS + 1 || (shown && shown <= previous)) {
			*out = (struct dialog){ .selected = -1, .layout = DIALOG_NUMBERED };
			first_row = row;
			previous = 0;
		}
		if (out->count == DIALOG_CHOICES_MAX)
			break;
		if (!*number)
			out->layout = out->count && row == first_row ? DIALOG_ROW : DIALOG_COLUMN;
		if (*mark)
			out->selected = out->count;
		out->choices[out->count].number = shown ? shown : previous + 1;
		out->choices[out->count].letter = isalpha((uint8_t)*number) ? *number : 0;
		copy_group(m, "label", out->choices[out->count++].label);
		last_row = row;
	}
	return m->budget->is_spent ? -1 : first_row;
}

int dialog_rules_read_choices(const struct definition *definition, const struct viewport *v,
                              struct dialog *out)
{
	AUTO(screen_text_free) struct screen_text text = { 0 };
	struct regex_budget budget = SCREEN_RULES_BUDGET;
	int first_row = -1;

	if (!pattern_rules_have(&definition->dialog, RULE_CHOICE))
		return -1;
	screen_text_make(v, &text);
	for (size_t i = 0; i < definition->dialog.count && first_row < 0 && !budget.is_spent; i++) {
		struct choice_match m = { definition->dialog.items[i].regex, &text.subject, &budget,
			                  0 };

		if (definition->dialog.items[i].meaning == RULE_CHOICE)
			first_row = read_rule(&m, &text, out);
		if (budget.is_spent)
			out->slow_rule = definition->dialog.items[i].name;
	}
	return first_row;
}

int dialog_rules_find_row(const struct definition *definition, const struct viewport *v,
                          enum rule_meaning meaning)
{
	AUTO(screen_text_free) struct screen_text text = { 0 };
	struct regex_budget budget = SCREEN_RULES_BUDGET;
	const struct pattern_rules *rules = &definition->dialog;
	struct regex_span match;

	if (!pattern_rules_have(rules, meaning))
		return -1;
	screen_text_make(v, &text);
	for (size_t i = 0; i < rules->count; i++)
		if (rules->items[i].meaning == meaning &&
		    regex_find(rules->items[i].regex, &text.subject, 0, NULL, &budget, &match))
			return screen_text_row(&text, match.start);
	return -1;
}
