/* post.h: one HTTP POST, tried again where that may help. It blocks, on any thread. */
#pragma once
#include "proto/lib/buf.h"
#include "proto/lib/error.h"
#include "proto/lib/strv.h"

struct post {
	const char *url, *body;
	struct strv headers;
	int64_t deadline_ms; /* for all tries */
};

/* Before any thread, and before confinement. */
void post_init(void);
/* Returns the last status, with that answer in *out; or -1 if there was none. Its kind is
 * "unreached" if nothing was sent. Follows no redirect.
 */
int post_send(const struct post *p, struct buf *out, struct error *err);
