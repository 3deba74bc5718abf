/* record.h: what padi stores about a terminal: what the user asked for, and what became of it.
 * Sensors never write to a record. */
#pragma once
#include "padi/base/agent_launcher.h"
#include "padi/base/saved_program.h"
#include "padi/db/hangup_intent.h"
#include "proto/lib/buf.h"
#include "proto/lib/exit_info.h"
#include "proto/lib/id.h"
#include "proto/lib/process.h"
#include "proto/lib/strv.h"

/* The values of launch_kind and life_state are stored, so their order must not change. */
enum launch_kind {
	LAUNCH_SHELL,     /* the user's shell, which runs argv at its first prompt */
	LAUNCH_PROGRAM,   /* argv is the root process */
	LAUNCH_RUN,       /* likewise, by `kolu run` */
	LAUNCH_ADOPTED,   /* found in kaval with no record */
	LAUNCH_WOKEN,     /* a shell that a wake started; argv is no longer run */
	LAUNCH_WOKEN_RUN, /* likewise, if it was LAUNCH_RUN before */
	LAUNCH_PANE,      /* a pane of the tmux stand-in; argv keeps only the program */
};

struct life {
	enum life_state {
		LIFE_STARTING, /* written before the spawn; never shown */
		LIFE_ACTIVE,
		LIFE_PARKED, /* its process ended although nobody closed it, as at a reboot */
		LIFE_EXITED,
		LIFE_SLEEPING,
	} state;
	union {
		struct {
			struct process process;
			char boot_id[ID_SIZE];
			enum hangup hangup; /* why kolu is ending it, if it is; not stored */
		} active;
		struct {
			int32_t pid;
			int64_t at;
			struct exit_info exit_info; /* EXIT_NONE unless kaval saw it */
			bool was_asked;             /* by `stop --park` */
		} parked;
		struct {
			int32_t pid;
			int64_t at;
		} sleeping;
		struct {
			int32_t pid;
			int64_t at;
			struct exit_info exit_info;
			bool acknowledged; /* a person has seen the end */
		} exited;
	};
};

/* The last values that were observed, shown once the terminal no longer runs. */
struct saved_state {
	char *directory;
	unsigned cols, rows;
	uint64_t offset;
	int64_t last_activity_at; /* 0 if none */
};

/* The agent that a wake would start again. */
struct saved_agent {
	char *kind;       /* NULL if there is none */
	char *session_id; /* NULL if it has no conversation to return to */
	char *directory;
	struct strv argv, env;
	struct launcher launcher;
	unsigned revision;      /* of the examination that gave argv and launcher; not stored */
	bool was_resumed;       /* kolu itself started this process; not stored */
	struct process process; /* pid 0 from a wake until it is seen again */
	bool is_deferred;       /* not started, as the last wake could not enter its directory */
};

struct record {
	char id[ID_SIZE];
	char *name, *intent, *parent_id; /* each may be NULL */
	bool pinned;
	struct buf ui_state; /* see ui_state.h; may be empty */
	int64_t created_at;

	enum launch_kind launch;
	bool has_tmux; /* the tmux stand-in is on its PATH */
	struct strv argv;
	struct strv env;       /* from --env; only the names go into the database */
	struct strv lost_env;  /* the names from --env whose values have not been read */
	struct strv inherited; /* variables that outlast a login: its creator's, or from env */
	char *start_directory;
	char *branch;        /* if start_directory is a worktree that was made for it */
	char *command;       /* what its shell was last given to run first; may be NULL */
	int64_t launched_at; /* the creation or the last wake */
	struct {
		char *command; /* what each wake runs, by `create --restart`; else NULL */
		bool is_root;  /* as argv, with no shell */
	} restart;

	struct life life;
	struct saved_state saved;
	struct saved_agent agent;
	struct saved_program program;
	char *last_agent_command; /* may be NULL */
	char *notice;             /* what went wrong at the last wake; may be NULL */
};

/* Zero-initialised is empty. */
struct records {
	struct record *items;
	size_t count;
};
void records_free(struct records *list);
/* Append *r, which is left empty. */
void records_take(struct records *list, struct record *r);

void saved_agent_free(struct saved_agent *a);
void record_free(struct record *r);
struct record record_dup(const struct record *r);
/* Restore the values of --env, from a list of NAME=VALUE. */
void record_fill_env(struct record *r, const struct strv *values);
/* Says which values of --env are missing, or NULL if none is. The caller frees. */
char *record_describe_lost_env(const struct record *r);
/* Whether it is a `kolu run` whose end no person has seen yet. */
bool record_ended_unseen(const struct record *r);
/* 0 while starting. */
int32_t record_pid(const struct record *r);
/* For how long its root process has run; 0 unless it is active. */
int64_t record_age_ms(const struct record *r);
/* How its root process ended, if it has and that is known. Sleep does not count. */
struct exit_info record_ending(const struct record *r);
/* Whether kolu saved the screen and then ended the terminal. Later output is not saved. */
bool record_has_final_screen(const struct record *r);
/* Whether the root process is a shell that kolu chose. */
bool record_has_shell(const struct record *r);
/* That shell's name, without its folder; "" if there is none. */
const char *record_shell(const struct record *r);
/* The state's name on the wire. */
const char *record_state_name(const struct record *r);
