/* sensors/agents/reader.h: keep one agent's files read, off the loop and whenever they change. */
#pragma once
#include "padi/sensors/agents/reading.h"

struct reader;

/* As of the last reading. */
struct findings {
	struct transcript_facts facts;
	char *path;
	const char *basis;
	struct strv env;
	char *directory;
	bool is_reachable; /* padi sees that directory under the same path */
	int64_t began_ms;  /* when that reading began; 0 before the first is in */
};

/* Fills the empty *out before each reading. */
typedef void reader_clues(void *context, struct clues *out);

/* Takes *who. found runs after each reading; the first waits for reader_stir. */
struct reader *reader_new(struct identity *who, pid_t group, reader_clues *clues, loop_fn *found,
                          void *context);
/* Harmless on NULL. */
void reader_free(struct reader *r);
/* Read again soon. */
void reader_stir(struct reader *r);
const struct findings *reader_findings(const struct reader *r);
/* As agent_watch_reply. r may be NULL. */
void reader_reply(struct reader *r, int64_t prompted_at, agent_replied *done, void *context);
