/* line.h: one printable line of text in a fixed-size array. */
#pragma once
#include "proto/lib/base.h"

enum { NAME_SIZE = 128, LINE_SIZE = 256, QUESTION_SIZE = 1024 };

/* Control characters become spaces, both ends are trimmed, and no character is cut in two. */
void line_set(char *out, size_t size, struct bytes text);
#define LINE_SET(array, text) line_set(array, sizeof(array), bytes_of(text))
