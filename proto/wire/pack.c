#include "proto/wire/pack.h"

#include <assert.h>

#include "proto/lib/utf8.h"

/* Containers get the widest header, to be filled in when they close. */
enum { MAP32 = 0xdf, ARRAY32 = 0xdd };

static int append(void *out, const char *data, size_t len)
{
	buf_add(out, data, len);
	return 0;
}

msgpack_packer pack_into(struct buf *out)
{
	return (msgpack_packer){ .data = out, .callback = append };
}

void pack_free(struct pack *p)
{
	buf_free(&p->out);
	p->depth = 0;
}

static void open_container(struct pack *p, uint8_t type)
{
	assert(p->depth < COUNT(p->open));
	p->open[p->depth].at = p->out.len;
	p->open[p->depth++].count = 0;
	buf_add(&p->out, (uint8_t[]){ type, 0, 0, 0, 0 }, 5);
}

static void write_count(struct pack *p)
{
	uint32_t count = p->open[p->depth - 1].count;
	uint8_t *header = p->out.ptr + p->open[p->depth - 1].at;

	for (int i = 4; i > 0; i--, count >>= 8)
		header[i] = (uint8_t)count;
}

static msgpack_packer begin(struct pack *p, const char *key)
{
	msgpack_packer packer = pack_into(&p->out);

	if (!p->depth)
		open_container(p, MAP32);
	p->open[p->depth - 1].count++;
	if (key)
		msgpack_pack_str_with_body(&packer, key, strlen(key));
	return packer;
}

void pack_end(struct pack *p)
{
	write_count(p);
	p->depth--;
}

struct bytes pack_finish(struct pack *p)
{
	if (!p->depth)
		open_container(p, MAP32);
	while (p->depth > 1)
		pack_end(p);
	write_count(p);
	return buf_bytes(&p->out);
}

void pack_map(struct pack *p, const char *key)
{
	begin(p, key);
	open_container(p, MAP32);
}

void pack_list(struct pack *p, const char *key)
{
	begin(p, key);
	open_container(p, ARRAY32);
}

void pack_nil(struct pack *p, const char *key)
{
	pack_value(p, key, &(msgpack_object){ .type = MSGPACK_OBJECT_NIL });
}

void pack_bool(struct pack *p, const char *key, bool value)
{
	pack_value(p, key, &(msgpack_object){ MSGPACK_OBJECT_BOOLEAN, { .boolean = value } });
}

void pack_int(struct pack *p, const char *key, int64_t value)
{
	msgpack_packer packer = begin(p, key);

	msgpack_pack_int64(&packer, value);
}

void pack_count(struct pack *p, const char *key, int64_t count)
{
	if (count < 0)
		pack_nil(p, key);
	else
		pack_int(p, key, count);
}

void pack_text(struct pack *p, const char *key, struct bytes text)
{
	AUTO(buf_free) struct buf repaired = { 0 };
	msgpack_packer packer = begin(p, key);

	if (!utf8_valid(text)) {
		utf8_repair(&repaired, text);
		text = buf_bytes(&repaired);
	}
	msgpack_pack_str_with_body(&packer, text.ptr, text.len);
}

void pack_str(struct pack *p, const char *key, const char *text)
{
	if (text)
		pack_text(p, key, bytes_of(text));
	else
		pack_nil(p, key);
}

void pack_exact(struct pack *p, const char *key, const char *text)
{
	if (text && !utf8_valid(bytes_of(text)))
		pack_bin(p, key, bytes_of(text));
	else
		pack_str(p, key, text);
}

void pack_strv(struct pack *p, const char *key, const struct strv *v)
{
	pack_list(p, key);
	for (size_t i = 0; i < v->count; i++)
		pack_exact(p, NULL, v->items[i]);
	pack_end(p);
}

void pack_bin(struct pack *p, const char *key, struct bytes data)
{
	msgpack_packer packer = begin(p, key);

	msgpack_pack_bin_with_body(&packer, data.ptr, data.len);
}

void pack_value(struct pack *p, const char *key, const msgpack_object *value)
{
	if (!value)
		return;
	msgpack_packer packer = begin(p, key);
	msgpack_pack_object(&packer, *value);
}

void pack_exit(struct pack *p, const char *key, struct exit_info exit_info)
{
	if (exit_info.kind == EXIT_NONE)
		return;
	pack_map(p, key);
	if (exit_info.kind == EXIT_BY_CODE)
		pack_int(p, "code", exit_info.value);
	else if (exit_info.kind == EXIT_BY_SIGNAL)
		pack_int(p, "signal", exit_info.value);
	else
		pack_bool(p, "unknown", true);
	pack_end(p);
}
