/* authored/record.h: what padi keeps of a terminal: what was asked for, and what became of it.
 * Nothing here is written by a sensor. */
#pragma once
#include "proto/base/ending.h"
#include "proto/base/id.h"
#include "proto/base/process.h"
#include "proto/base/strv.h"

/* The values of both enums are stored. */
enum launch_kind {
	LAUNCH_SHELL,   /* the user's shell, which runs argv at its first prompt */
	LAUNCH_PROGRAM, /* argv is the root process */
	LAUNCH_RUN,     /* likewise, by `kolu run` */
	LAUNCH_ADOPTED, /* found in kaval with no record */
};

struct life {
	enum life_state {
		LIFE_STARTING, /* written before the spawn; never shown */
		LIFE_ACTIVE,
		LIFE_PARKED, /* its process went without kaval seeing how, as at a reboot */
		LIFE_EXITED,
	} state;
	union {
		struct {
			struct process process;
			char boot_id[ID_SIZE];
		} active;
		struct {
			int32_t pid;
			int64_t at;
		} parked;
		struct {
			int32_t pid;
			int64_t at;
			struct ending ending;
			bool acknowledged; /* a person has seen the end */
		} exited;
	};
};

/* The last observation, for when there is nothing left to observe. */
struct saved {
	char *directory;
	unsigned cols, rows;
	uint64_t offset;
	int64_t last_activity_at; /* 0 if none */
};

struct record {
	char id[ID_SIZE];
	char *name, *intent, *parent_id; /* each may be NULL */
	enum launch_kind launch;
	struct strv argv, env;
	char *start_directory;
	int64_t created_at;
	struct life life;
	struct saved saved;
};

void record_free(struct record *r);
struct record record_dup(const struct record *r);
/* Whether it is a `kolu run` whose end no person has seen yet. */
bool record_ended_unseen(const struct record *r);
/* 0 while starting. */
int32_t record_pid(const struct record *r);
