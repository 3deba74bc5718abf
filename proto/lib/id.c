#include "proto/lib/id.h"

#include <sys/random.h>

static const char SHAPE[] = "xxxxxxxx-xxxx-xxxx-xxxx-xxxxxxxxxxxx";
static const char HEX[] = "0123456789abcdef";

static void fill_random(void *out, size_t len)
{
	if (getentropy(out, len) < 0)
		abort();
}

void id_new(char id[static ID_SIZE])
{
	uint8_t random[ID_LEN];

	fill_random(random, sizeof random);
	id_copy(id, SHAPE);
	for (size_t i = 0; i < ID_LEN; i++)
		if (id[i] == 'x')
			id[i] = HEX[random[i] & 15];
	id[14] = '4'; /* version and variant, by RFC 9562 */
	id[19] = HEX[8 | (random[19] & 3)];
}

bool id_valid(struct bytes text)
{
	if (text.len != ID_LEN)
		return false;
	for (size_t i = 0; i < ID_LEN; i++)
		if (SHAPE[i] == '-' ? text.ptr[i] != '-'
		                    : !text.ptr[i] || !strchr(HEX, text.ptr[i]))
			return false;
	return true;
}

void id_copy(char to[static ID_SIZE], const char *from)
{
	memset(to, 0, ID_SIZE);
	memcpy(to, from, strnlen(from, ID_LEN));
}

void id_new_secret(char *out, size_t size)
{
	static const char ALPHABET[] =
	        "ABCDEFGHIJKLMNOPQRSTUVWXYZabcdefghijklmnopqrstuvwxyz0123456789_-";

	fill_random(out, size);
	for (size_t i = 0; i < size; i++)
		out[i] = ALPHABET[out[i] & 63];
	out[size - 1] = 0;
}

int64_t id_new_token(void)
{
	uint64_t random;

	fill_random(&random, sizeof random);
	return (int64_t)(random >> 2) + 1;
}
