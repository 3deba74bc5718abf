/* verbs.h: kaval's handlers for the rows of the verb table. */
#pragma once
#include "proto/verbs/server.h"

extern verb_handler *const kaval_handlers[VERBS];
