/* http_post.h: an HTTP POST, with retries. It blocks, and any thread may call it. */
#pragma once
#include "proto/lib/buf.h"
#include "proto/lib/error.h"

/* Call it before any thread is started, and before confine. */
void http_post_init(void);
/* headers ends in NULL; timeout_ms covers all tries; redirects are not followed. Returns the last
 * response's status, with its body in *out, or -1. With ERR_UNREACHED, nothing was sent. */
int http_post(const char *url, const char *const *headers, const char *body, int64_t timeout_ms,
              struct buf *out, struct error *err);
