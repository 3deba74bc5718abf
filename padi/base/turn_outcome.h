/* turn_outcome.h: how an agent's turn has ended. */
#pragma once

/* These values are stored. */
enum turn_outcome {
	OUTCOME_RUNNING,
	OUTCOME_DONE,
	OUTCOME_FAILED,
	OUTCOME_INTERRUPTED,
	OUTCOME_CRASHED, /* the agent died */
	OUTCOME_CUT_OFF, /* the whole terminal ended, as at a reboot */
};

static inline const char *turn_outcome_name(enum turn_outcome outcome)
{
	return (const char *[]){
		"running", "done", "failed", "interrupted", "crashed", "cut-off"
	}[outcome];
}
