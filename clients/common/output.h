/* output.h: what a command prints: data to stdout, and everything else to stderr. */
#pragma once
#include "clients/common/argument_parser.h"

/* If the reader has left, this exits with status 0; on any other failure, with 1. */
void output_write(struct bytes data);
/* From now on, drop the output instead if the reader has left. */
void output_outlive_reader(void);
/* For a feed: exit with status 0 as soon as stdout's pipe is closed, not at the next write. */
void output_exit_when_pipe_closes(void);
/* These sanitize the text first, as it comes from a daemon. The second adds a newline. */
void output_text(struct bytes text);
void output_line(struct bytes text);
/* An agent's text, as whole lines. Of the control characters only newlines and tabs pass. */
void output_message(struct bytes text);

/* Indented JSON, and a newline. */
void output_json(value *v);
void output_json_pack(struct pack *map);
/* With --json, print those keys of the map that are present. keys ends in NULL. */
void output_json_keys(const struct invocation *in, value *map, const char *const *keys);

/* In the rest, control characters become spaces, and a failure to write is ignored. */

/* A line on stdout, for a command that must finish its work even if the reader has left. */
void output_progress(const char *format, ...) PRINTF(1, 2);
/* "— text" on stderr, unless --json was given. */
void output_trailer(const struct invocation *in, const char *format, ...) PRINTF(2, 3);
/* The same, for output that is gone. It adds the usual causes. */
void output_loss(const struct invocation *in, const char *format, ...) PRINTF(2, 3);
/* "kolu: text" on stderr. */
void output_complaint(const char *format, ...) PRINTF(1, 2);
/* The same for padi's message under key, if there is one. */
void output_warning(const struct invocation *in, value *map, const char *key);
/* If stderr is a terminal, show "kolu: text" at the cursor until the next call; NULL only erases
 * it. Serves rpc_client.on_wait. */
void output_wait(void *context, const char *text);

/* From now on SIGINT and SIGTERM print json, which may be NULL, and exit with status 130. */
void output_on_interrupt(struct pack *json);

/* The `id` in a result, in a static buffer. */
const char *result_id(value *result);
