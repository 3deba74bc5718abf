#include "padi/base/json_get.h"

#include <ctype.h>
#include <time.h>

const json_t *json_get(const json_t *from, const char *path)
{
	while (from && *path) {
		size_t len = strcspn(path, ".");

		from = json_object_getn(from, path, len);
		path += len + (path[len] == '.');
	}
	return from;
}

const char *json_get_text(const json_t *from, const char *path)
{
	const char *text = json_string_value(json_get(from, path));

	return text ? text : "";
}

int64_t json_get_count(const json_t *from, const char *path)
{
	double number = json_number_value(json_get(from, path));

	return number > 0 && number < 0x1p53 ? (int64_t)number : 0;
}

int64_t json_get_time(const json_t *from, const char *path)
{
	struct tm parts = { 0 };
	const char *rest = strptime(json_get_text(from, path), "%Y-%m-%dT%H:%M:%S", &parts);
	if (!rest)
		return 0;

	int64_t ms = timegm(&parts) * INT64_C(1000);
	for (int scale = *rest == '.' ? 100 : 0; scale && isdigit((uint8_t) * ++rest); scale /= 10)
		ms += (int64_t)(*rest - '0') * scale;
	return MAX(ms, 0);
}
