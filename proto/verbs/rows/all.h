/* Every row of the verb table, for whoever defines
 * ROW(id, handler, name, daemons, rights, summary, result, ARGS(...), .optional = field). */
/* clang-format off */
#include "proto/verbs/rows/common.h"
#include "proto/verbs/rows/padi.h"
#include "proto/verbs/rows/kaval.h"
#include "proto/verbs/rows/client.h"
