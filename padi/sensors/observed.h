/* sensors/observed.h: what can be seen of a terminal just now. Sensors fill it in, and never see a
 * record. What cannot be seen keeps its last value. */
#pragma once
#include "proto/base/process.h"
#include "proto/store/layout.h"

struct observed {
	/* From the process table. */
	char *directory;
	char foreground[64]; /* empty if unknown */
	char root_name[64];
	bool root_in_foreground;
	struct {
		pid_t leader;     /* of the foreground group; 0 if unknown */
		int64_t cpu_ns;   /* that it and the root process have used */
		int64_t since_ms; /* when that figure was first seen */
		int64_t read_ms;
	} rest;
	/* From the screen store. */
	char *title;
	unsigned cols, rows, viewers;
	uint64_t offset;
	int64_t last_activity_at;
};

void observed_free(struct observed *o);
void observe_processes(struct process root, struct observed *o);
void observe_screen(const struct store *store, struct observed *o);
