#include "kaval/vt/unicode.h"

#include "proto/base/utf8.h"
#include "unicode_table.h"

static unsigned base_class(struct bytes cluster)
{
	uint32_t base = 0;

	utf8_decode(cluster, &base);
	return unicode_class(base);
}

static bool ends_in_zwj(struct bytes cluster)
{
	return cluster.len > 3 && !memcmp(cluster.ptr + cluster.len - 3, "\u200d", 3);
}

enum unicode_join unicode_join(struct bytes cluster, uint32_t code)
{
	unsigned class = unicode_class(code);
	unsigned wanted_base = 0;

	if (code == UNICODE_VS16)
		wanted_base = UNICODE_PICTOGRAPH | UNICODE_KEYCAP;
	else if ((class & UNICODE_MODIFIER) ||
	         ((class & UNICODE_PICTOGRAPH) && ends_in_zwj(cluster)))
		wanted_base = UNICODE_PICTOGRAPH;
	else if ((class & UNICODE_REGIONAL) && cluster.len == 4)
		wanted_base = UNICODE_REGIONAL;

	if (wanted_base && (base_class(cluster) & wanted_base))
		return UNICODE_JOINS_WIDE;
	return class & UNICODE_WIDTH ? UNICODE_APART : UNICODE_JOINS;
}
