/* roff.h: plain text as the source of a man page. Each function appends to out. */
#pragma once
#include "proto/lib/buf.h"

/* One line of prose, whatever it holds. What stands between backquotes is set in bold. */
void roff_line(struct buf *out, const char *format, ...) PRINTF(2, 3);
/* Text to be typed, with its lines and backquotes as they are. */
void roff_example(struct buf *out, const char *text);
/* A tagged paragraph; the tag is as for roff_line. */
void roff_item(struct buf *out, const char *tag, const char *text);
/* The title, and the section NAME. */
void roff_begin(struct buf *out, const char *name, const char *summary);
