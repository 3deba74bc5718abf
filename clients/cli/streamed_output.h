/* streamed_output.h: print output of any length as it arrives, in constant memory. */
#pragma once
#include "clients/common/output.h"
#include "clients/common/sanitize.h"

/* A program's bytes: exact to a pipe or a file. They could set a terminal's clipboard or make it
 * reply, so that gets only the text and colours. */
void raw_output_print(struct output_sanitizer *s, struct bytes data);
void raw_output_end(struct output_sanitizer *s);

/* Move data to *text, after what *held has, but for the start of a character at the end. */
void text_take_whole(struct buf *held, struct bytes data, struct buf *text);

/* A JSON object with one long text. Nothing is printed until that is a megabyte long, so a failure
 * before then leaves stdout empty. Set the key, and zero the rest. */
struct json_stream {
	const char *key;
	struct buf text; /* that has not been printed */
	bool is_open;
};
void json_stream_add(struct json_stream *s, struct bytes text);
/* Add the text to the object's fields, unless it is being printed already. */
void json_stream_pack(const struct json_stream *s, struct pack *fields);
/* Print the rest. With NULL, after a failure, an object that has been begun is closed with
 * `"truncated": true`. */
void json_stream_end(struct json_stream *s, struct pack *fields);
