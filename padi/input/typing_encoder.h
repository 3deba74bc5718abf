/* typing_encoder.h: the bytes for text or keys. args are those of lifecycle_sendInput. */
#pragma once
#include "proto/lib/buf.h"
#include "proto/lib/error.h"
#include "proto/screen/screen.h"
#include "proto/wire/pack.h"
#include "proto/wire/value.h"

/* Whether the text or keys are valid, whatever the modes of the screen. details gains a key that is
 * refused. */
int typing_check(value *args, struct error *err, struct pack *details);
/* The same, for text that is to be submitted. */
int typing_check_prompt(value *args, struct error *err);
/* Whether the bytes depend on the screen's modes. */
bool typing_needs_modes(value *args);

/* Append the bytes of the text and the keys. A document for an agent goes through
 * typing_make_plain. */
int typing_encode(value *args, const struct screen_head *head, bool to_agent, struct buf *out,
                  bool *pasted_out, struct error *err);
/* Text that an Enter is to follow. It is made plain, and loses the line ends at its end. */
void typing_make_prompt(value *args, struct buf *out);
int typing_encode_prompt(value *args, const struct screen_head *head, bool to_agent,
                         struct buf *out, bool *pasted_out, struct error *err);
/* name must be one that key_encode knows, or a single character. */
void typing_encode_key(const char *name, const struct screen_head *head, struct buf *out);
void typing_encode_paste(struct bytes text, struct buf *out);

/* Append a document as plain text: without a byte-order mark, as UTF-8 if that marked UTF-16, and
 * with LF for CRLF and no NUL. */
void typing_make_plain(struct bytes document, struct buf *out);
