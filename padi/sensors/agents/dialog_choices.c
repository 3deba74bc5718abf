#include "padi/sensors/agents/dialog_choices.h"

#include <ctype.h>
#include <strings.h>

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

int dialog_find_yes(const struct dialog *d)
{
	const char *const *lasting =
	        WORDS("always", "again", "session", "auto", " all", "bypass", "future", "permanent",
	              "remember", "parent", "until", "project", "allow for", ", and", "switch",
	              "trust", "I accept");

	for (int i = 0; i < d->count; i++)
		if (starts_with_any(d->choices[i].label, WORDS("Yes", "Allow")) &&
		    (!has_any(d->choices[i].label, lasting) ||
		     starts_with_any(d->choices[i].label, WORDS("Yes, allow once"))))
			return i;
	return -1;
}

int dialog_find_no(const struct dialog *d)
{
	for (int i = 0; i < d->count; i++)
		if (starts_with_any(d->choices[i].label, WORDS("No", "Reject", "Deny", "Cancel")) &&
		    !has_any(d->choices[i].label, WORDS("always", "again", "future")))
			return i;
	return -1;
}

int dialog_find_text(const struct dialog *d)
{
	/* The agent's own choice follows the model's, which may have the same words. */
	for (int i = d->count; i-- > 0;)
		if (starts_with_any(d->choices[i].label,
		                    WORDS("Type something", "Type your own answer",
		                          "Enter a custom value", "None of the above",
		                          "Tell Claude what to change")))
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
