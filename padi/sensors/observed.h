/* observed.h: what can be seen of a terminal just now. Each sensor is a row of the table in
 * observed.c, and fills in its own part. No sensor sees a record. What cannot be seen keeps its
 * last value. */
#pragma once
#include "padi/git/git_watch.h"
#include "padi/sensors/agent_watch.h"
#include "padi/sensors/nested_shell.h"
#include "padi/sensors/ports/port_watch.h"
#include "proto/lib/process.h"
#include "proto/store/layout.h"

enum { OBSERVED_QUIET_MS = 1000 };

struct observed {
	/* From the process table. */
	char *directory;
	char foreground[64]; /* empty if unknown */
	char root_name[64];
	bool root_in_foreground;
	pid_t group; /* in the foreground; 0 if unknown */
	struct {
		pid_t leader;     /* of the foreground group; 0 if unknown */
		int64_t cpu_ns;   /* that the leader and the root process have used together */
		int64_t since_ms; /* when that figure was first seen */
		int64_t read_ms;  /* when /proc was last read */
	} idle;
	/* From the screen store. */
	char *title;
	struct directory_report reported;
	unsigned cols, rows, viewers;
	uint64_t offset;
	int64_t last_activity_at;
	bool busy; /* there has been output within OBSERVED_QUIET_MS */
	/* By the shell's marks. */
	struct {
		bool running;
		int status; /* of the last to finish; -1 if that is unknown, or one runs */
		char *line; /* NULL once a prompt has followed it */
		uint64_t finished_offset; /* in the output, of the last one's end */
	} command;
	int64_t input_ms;     /* when it last had a key, on the monotonic clock; 0 if never */
	bool input_at_prompt; /* keys came after the last prompt, and started no command */
	/* These keep themselves up to date. Each is NULL unless it applies. */
	struct git_watch *git;
	struct agent_watch *agent;
	struct port_watch *ports;
	struct nested_shell *nested;
};

struct sensor_input {
	struct process root;         /* pid 0 unless the terminal is active */
	const struct store *store;   /* may be NULL */
	const char *saved_directory; /* for when none can be seen; may be NULL */
	bool is_ending;              /* kolu is ending its processes */
	bool needs_git;
	loop_fn *changed;          /* asks for another run; it must only set a timer */
	loop_fn *agent_watch_made; /* o->agent is new, and has not run yet */
	void *context;
};

/* Run every sensor that applies, and stop those that no longer do. */
void observed_update(struct observed *o, const struct sensor_input *in);
void observed_free(struct observed *o);
/* Read only the store, for a terminal that has just ended. */
void observed_read_screen(struct observed *o, const struct store *store);
/* Whether a sensor has yet to finish a reading that it has begun. */
bool observed_is_pending(const struct observed *o);
/* Add the sensors' own fields of a Record to the open map. */
void observed_describe(const struct observed *o, bool is_active, struct pack *out);

/* What the change feed needs to know of a field of a Record. The path is dotted: "pr.kind". */
struct sensor_field {
	const char *path;
	enum sensor_field_kind {
		FIELD_VOLATILE = 1, /* a change is not worth an event */
		FIELD_COSMETIC,     /* a change is worth one, but at a lower rate */
		FIELD_PLACEHOLDER,  /* it holds that text until the sensor's first reading */
	} kind;
	const char *placeholder;
};
/* NULL for an ordinary field. */
const struct sensor_field *sensor_field_find(const char *path);
