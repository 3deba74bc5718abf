/* The verb table and the named shapes (verbs.h), built from rows/. */
#include "proto/verbs/verbs.h"

#include "proto/screen/screen.h"
#include "proto/verbs/rows/notation.h"

const struct verb verbs[VERBS] = {
#define ROW(id, handler, name_, daemons, rights, summary_, result_, ...)                           \
	[id] = { .name = (name_),                                                                  \
		 .served_by = (daemons),                                                           \
		 .needs = (rights),                                                                \
		 .summary = (summary_),                                                            \
		 .result = (result_),                                                              \
		 .args = __VA_ARGS__ },
#include "proto/verbs/rows/all.h"
#undef ROW
};

const struct named_shape named_shapes[] = {
#include "proto/verbs/rows/shapes.h"
	{ 0 },
};
