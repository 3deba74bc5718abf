/* restore/resume.h: the command line that starts a saved agent again. */
#pragma once
#include "padi/authored/record.h"

bool resume_is_possible(const char *kind, const struct strv *argv);
/* For any of the shells. The caller frees. NULL if there is no agent. */
char *resume_command(const struct saved_agent *a);
