#include "padi/sensors/agents/screen_rules.h"

#include "padi/sensors/agents/screen_text.h"

static enum agent_state state_of(enum rule_meaning meaning)
{
	return meaning == RULE_WORKING                            ? AGENT_THINKING
	       : meaning == RULE_AWAITING || meaning == RULE_MENU ? AGENT_AWAITING_USER
	       : meaning == RULE_WAITING                          ? AGENT_WAITING
	                                                          : AGENT_UNKNOWN;
}

static void apply(const struct pattern_rule *rule, const struct regex_subject *subject,
                  struct regex_budget *budget, struct state_report *out)
{
	enum rule_meaning meaning = rule->meaning;
	const char *group = meaning == RULE_RETRY || meaning == RULE_FAILED ? "reason"
	                    : meaning == RULE_BACKGROUND                    ? "count"
	                    : meaning == RULE_NAME                          ? "name"
	                                                                    : "question";
	char words[QUESTION_SIZE];
	struct regex_span span;

	if (meaning == RULE_REPLY || (state_of(meaning) && out->state) ||
	    (meaning == RULE_RETRY && *out->retry) || (meaning == RULE_NAME && *out->name) ||
	    !regex_find(rule->regex, subject, 0, group, budget, &span))
		return;
	screen_text_copy(subject->text, span, words, sizeof words);
	if (meaning == RULE_STARTING) {
		out->is_loading = true;
	} else if (meaning == RULE_NAME) {
		TEXT_SET_LINE(out->name, words);
	} else if (meaning == RULE_FAILED || meaning == RULE_INTERRUPTED) {
		out->outcome = meaning == RULE_FAILED ? OUTCOME_FAILED : OUTCOME_INTERRUPTED;
		TEXT_SET_LINE(out->failure, words);
	} else if (meaning == RULE_NEW) {
		out->is_new = true;
	} else if (meaning == RULE_RETRY) {
		TEXT_SET_LINE(out->retry, *words ? words : "retrying");
	} else if (meaning == RULE_BACKGROUND) {
		out->background += *words ? (int)(strtoul(words, NULL, 10) % 10000) : 1;
	} else {
		out->state = state_of(meaning);
		out->implies_turn = meaning == RULE_WORKING || meaning == RULE_AWAITING;
		out->rule = rule->name;
		TEXT_SET_LINE(out->question, out->state == AGENT_AWAITING_USER ? words : "");
	}
}

static void apply_all(const struct pattern_rules *rules, const struct regex_subject *subject,
                      struct state_report *out)
{
	struct regex_budget budget = SCREEN_RULES_BUDGET;

	for (size_t i = 0; i < rules->count && !budget.is_spent; i++) {
		apply(&rules->items[i], subject, &budget, out);
		if (budget.is_spent)
			*out = (struct state_report){ .rule = rules->items[i].name,
				                      .is_slow = true };
	}
}

void screen_rules_read_title(const struct definition *definition, const char *title,
                             struct state_report *out)
{
	if (*title)
		apply_all(&definition->title, &(struct regex_subject){ .text = bytes_of(title) },
		          out);
}

void screen_rules_read_controls(const struct definition *definition, const struct viewport *v,
                                struct state_report *out)
{
	AUTO(screen_text_free) struct screen_text text = { 0 };

	screen_text_make(v, &text);
	apply_all(&definition->screen, &text.subject, out);
}

struct box_report screen_rules_read_box(const struct definition *definition,
                                        const struct viewport *v)
{
	AUTO(screen_text_free) struct screen_text text = { 0 };
	struct regex_budget budget = SCREEN_RULES_BUDGET;

	screen_text_make(v, &text);
	for (size_t i = 0; i < definition->box.count; i++) {
		const struct pattern_rule *rule = &definition->box.items[i];

		if (regex_find(rule->regex, &text.subject, 0, NULL, &budget, NULL))
			return (struct box_report){ rule->meaning == RULE_EMPTY ? AGENT_BOX_EMPTY
				                                                : AGENT_BOX_DRAFT,
				                    rule->name };
		if (budget.is_spent)
			return (struct box_report){ AGENT_BOX_UNKNOWN, rule->name };
	}
	return (struct box_report){ AGENT_BOX_UNKNOWN, NULL };
}

char *screen_rules_read_reply(const struct definition *definition, const struct viewport *v,
                              bool *is_cut)
{
	AUTO(screen_text_free) struct screen_text text = { 0 };
	struct regex_budget budget = SCREEN_RULES_BUDGET;
	struct regex_span last = { 0 }, span;

	screen_text_make(v, &text);
	for (size_t i = 0; i < definition->screen.count && !last.end; i++)
		while (definition->screen.items[i].meaning == RULE_REPLY &&
		       regex_find(definition->screen.items[i].regex, &text.subject, last.end,
		                  "reply", &budget, &span) &&
		       span.end > last.end)
			last = span;
	*is_cut = !last.end || budget.is_spent;
	if (*is_cut)
		last = (struct regex_span){ 0, text.text.len };
	while (last.end > last.start && strchr(" \n", text.text.ptr[last.end - 1]))
		last.end--;
	return xstrndup((const char *)text.subject.text.ptr + last.start, last.end - last.start);
}

bool screen_rules_is_vague(const struct definition *definition, const char *question)
{
	struct regex_budget budget = SCREEN_RULES_BUDGET;

	for (size_t i = 0; *question && i < definition->dialog.count; i++)
		if (definition->dialog.items[i].meaning == RULE_VAGUE &&
		    regex_matches(definition->dialog.items[i].regex, question, &budget))
			return true;
	return false;
}
