/* output.h: data to stdout, and everything else to stderr. */
#pragma once
#include "clients/common/command.h"

/* A reader that has left ends the program with status 0; any other failure, with 1. */
void output_write(struct bytes data);
/* For a feed: end with status 0 as soon as a pipe's reader leaves, not at the next write. */
void output_leave_with_reader(void);
/* For what a daemon said: it is made harmless first. The second adds a newline. */
void output_text(struct bytes text);
void output_line(struct bytes text);

/* Append indented JSON and a newline. */
void json_format(value *v, struct buf *out);
void json_format_pack(struct pack *map, struct buf *out);
void output_json(value *v);
void output_json_pack(struct pack *map);

/* "— text", unless the result is JSON. Control characters are shown as spaces, here and below. */
void output_trailer(const struct invocation *in, const char *format, ...) PRINTF(2, 3);
/* "kolu: text" */
void output_complaint(const char *format, ...) PRINTF(1, 2);
/* If stderr is a terminal, show "kolu: text" at the cursor until the next call; NULL only erases
 * it. Serves link.on_wait. */
void output_wait(void *context, const char *text);
/* From now on, the commands that a complaint suggests are aimed at it. It is borrowed for good. */
void output_concerns(const struct endpoint *endpoint);

/* From now on SIGINT and SIGTERM write text to stdout and exit with status 130. */
void output_on_interrupt(struct bytes text);

/* For printf's "%.8s": the id in a result. */
const char *result_id(value *result);
