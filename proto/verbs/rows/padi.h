/* The rows that padi serves. Each handler is a function of padi's. */
/* clang-format off */
#include "proto/verbs/rows/daemons.h"
#include "proto/verbs/rows/terminals.h"
#include "proto/verbs/rows/input.h"
#include "proto/verbs/rows/waits.h"
#include "proto/verbs/rows/screens.h"
#include "proto/verbs/rows/agents.h"
#include "proto/verbs/rows/watches.h"
#include "proto/verbs/rows/git.h"
#include "proto/verbs/rows/brain.h"
