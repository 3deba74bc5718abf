#include "kaval/vt/unicode.h"

#include "proto/lib/utf8.h"
#include "unicode_table.h"

enum unicode_join unicode_join(struct bytes cluster, uint32_t code)
{
	uint32_t base = 0;

	utf8_decode(cluster, &base);
	return unicode_join_classes(unicode_class(base), cluster, unicode_class(code));
}
