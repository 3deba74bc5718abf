#include "padi/sensors/agents/dialog_choices.h"

#include <ctype.h>
#include <strings.h>

#include "padi/sensors/agents/screen_rules.h"

static enum choice_meaning meaning_of(enum rule_meaning meaning)
{
	return meaning == RULE_YES                             ? CHOICE_YES
	       : meaning == RULE_NO || meaning == RULE_DISMISS ? CHOICE_NO
	       : meaning == RULE_TEXT                          ? CHOICE_TEXT
	                                                       : CHOICE_OTHER;
}

void dialog_choices_apply_rules(const struct definition *definition, struct dialog *d)
{
	struct regex_budget budget = SCREEN_RULES_BUDGET;

	for (struct dialog_choice *choice = d->choices; choice < d->choices + d->count; choice++) {
		for (size_t i = 0; i < definition->dialog.count && !choice->meaning; i++) {
			const struct pattern_rule *rule = &definition->dialog.items[i];

			if (!meaning_of(rule->meaning) ||
			    !regex_matches(rule->regex, choice->label, &budget))
				continue;
			choice->meaning = meaning_of(rule->meaning);
			if (rule->meaning == RULE_DISMISS)
				choice->key = definition->keys.dismiss;
		}
	}
}

static bool starts_with_any(const char *label, const char *const *words)
{
	for (; *words; words++)
		if (!strncasecmp(label, *words, strlen(*words)) &&
		    !isalnum((uint8_t)label[strlen(*words)]))
			return true;
	return false;
}

static bool has_any(const char *label, const char *const *phrases)
{
	for (; *phrases; phrases++)
		if (strcasestr(label, *phrases))
			return true;
	return false;
}

static bool means_yes(const char *label)
{
	const char *const *lasting =
	        WORDS("always", "again", "session", "auto", " all", "bypass", "future", "permanent",
	              "remember", "parent", "until", "project", "allow for", ", and", "switch",
	              "trust", "I accept");

	return starts_with_any(label, WORDS("Yes", "Allow")) &&
	       (!has_any(label, lasting) || starts_with_any(label, WORDS("Yes, allow once")));
}

static bool means_no(const char *label)
{
	return starts_with_any(label, WORDS("No", "Reject", "Deny", "Cancel")) &&
	       !has_any(label, WORDS("always", "again", "future"));
}

/* A choice that a rule has given that meaning comes before one whose words have it. */
static int find(const struct dialog *d, enum choice_meaning meaning,
                bool (*says)(const char *label))
{
	for (int i = 0; i < d->count; i++)
		if (d->choices[i].meaning == meaning)
			return i;
	for (int i = 0; i < d->count; i++)
		if (!d->choices[i].meaning && says(d->choices[i].label))
			return i;
	return -1;
}

int dialog_find_yes(const struct dialog *d)
{
	return find(d, CHOICE_YES, means_yes);
}

int dialog_find_no(const struct dialog *d)
{
	return find(d, CHOICE_NO, means_no);
}

int dialog_find_text(const struct dialog *d)
{
	/* The agent's own choice follows the model's, which may have the same words. */
	for (int i = d->count; i-- > 0;)
		if (d->choices[i].meaning == CHOICE_TEXT)
			return i;
	return -1;
}

int dialog_find_number(const struct dialog *d, int64_t number)
{
	for (int i = 0; i < d->count; i++)
		if (d->choices[i].number == number)
			return i;
	return -1;
}
