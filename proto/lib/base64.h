/* base64.h: base64 with the standard alphabet (RFC 4648). */
#pragma once
#include "proto/lib/buf.h"

#define BASE64_DIGITS "ABCDEFGHIJKLMNOPQRSTUVWXYZabcdefghijklmnopqrstuvwxyz0123456789+/"

/* Append the digits of data, with padding. */
void base64_encode(struct bytes data, struct buf *out);
/* Append the bytes of the digits at the front of text. Returns how many digits there were. */
size_t base64_decode(struct bytes text, struct buf *out);
