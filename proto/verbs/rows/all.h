/* Every row of the verb table. The file that includes this one first defines
 * ROW(id, handler, name, daemons, rights, summary, result, ARGS(...), .optional = field). */
#include "proto/verbs/rows/common.h"
#include "proto/verbs/rows/padi.h"
#include "proto/verbs/rows/kaval.h"
#include "proto/verbs/rows/client.h"
