/* sensors/launcher/words.h: where a launcher's words end and its agent's begin. Every call blocks.
 */
#pragma once
#include "padi/base/launcher.h"
#include "padi/sensors/launcher/chain.h"

/* A command that is known to have started that agent, and where its words were looked up. */
struct launch_words {
	const struct strv *words;
	const char *directory, *path;
	const struct identity *who;
	const struct chain *chain;
	bool may_lose_path; /* a new shell may have another PATH */
};

/* Fill the empty *argv with the agent's words, set what *l says of them and of files, and return
 * how many words are the launcher's. -1 if there is no telling how to pass the agent more words. */
int words_split(const struct launch_words *w, struct strv *argv, struct launcher *l);
/* Whether they name a file descriptor, which a new shell would not have open. */
bool words_use_descriptor(const struct strv *words);
