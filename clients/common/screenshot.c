#include "clients/common/screenshot.h"

#include <errno.h>

#include "clients/common/theme.h"
#include "proto/endpoint/child.h"
#include "proto/endpoint/launch.h"
#include "proto/lib/fd.h"

enum { DRAW_MS = 60000, PNG_MAX = 256 * MIB };

void screenshot_free(struct screenshot *s)
{
	buf_free(&s->png);
}

/* Libraries write warnings to stderr too, so only the last line is the reason. */
static int fail_with_last_line(struct buf *errors, struct error *err)
{
	while (errors->len && errors->ptr[errors->len - 1] == '\n')
		errors->len--;
	const char *text = buf_str(errors), *newline = strrchr(text, '\n');
	return FAIL(err, ERR_NOT_DRAWN, "%.900s",
	            newline ? newline + 1
	            : *text ? text
	                    : "kolu-screenshot ended without a picture");
}

static int draw(struct bytes cells, const char *theme, struct buf *png, struct error *err)
{
	AUTO(freep) char *path = xasprintf("%s/kolu-screenshot", launch_directory());
	AUTO(closep) int input = fd_from_bytes("cells", cells);
	AUTO(child_result_free) struct child_result drawn = { 0 };
	const struct child_request request = {
		.argv = WORDS(path, "--theme", theme),
		.input = &input,
		.timeout_ms = DRAW_MS,
		.output_max = PNG_MAX,
		.ends_with_us = true,
	};

	int rc = input < 0 ? input : child_run(&request, &drawn);
	if (rc == -ENOENT)
		return FAIL(err, ERR_NOT_INSTALLED,
		            "%s is missing. It is built only where pangocairo's development files "
		            "are (Debian: libpango1.0-dev); install them and build kolu again",
		            path);
	if (rc < 0)
		return FAIL(err, ERR_NOT_DRAWN, "no picture came from %s: %s", path, strerror(-rc));
	if (drawn.status || !drawn.out.len)
		return fail_with_last_line(&drawn.err, err);
	buf_add(png, drawn.out.ptr, drawn.out.len);
	return 0;
}

/* The terminal's theme may be one that only the page knows; then the default is used. */
static const struct theme *own_theme(struct rpc_client *padi, const char *id, struct error *err)
{
	AUTO(message_free) struct message record = { 0 };

	if (rpc_call_on(padi, VERB_GET, id, &record, err) < 0)
		return NULL;
	AUTO(freep) char *name = value_strdup(record.body, "themeName");
	const struct theme *theme = name ? theme_find(name, err) : NULL;
	return theme ? theme : themes;
}

int screenshot_take(struct rpc_client *padi, const char *id, int64_t lines, const char *theme_name,
                    struct screenshot *out, struct error *err)
{
	AUTO(pack_free) struct pack args = { 0 };
	AUTO(message_free) struct message reply = { 0 };
	AUTO(buf_free) struct buf cells = { 0 };
	msgpack_packer packer = pack_into(&cells);
	const struct theme *theme =
	        theme_name ? theme_find(theme_name, err) : own_theme(padi, id, err);

	if (!theme)
		return -1;
	pack_exact(&args, "id", id);
	if (lines)
		pack_int(&args, "lines", lines);
	if (rpc_call(padi, VERB_CELLS, &args, RPC_ANSWER_MS, &reply, err) < 0)
		return -1;
	if (reply.body)
		msgpack_pack_object(&packer, *reply.body);
	if (draw(buf_bytes(&cells), theme->name, &out->png, err) < 0)
		return -1;
	AUTO(freep) char *whole_id = value_strdup(reply.body, "id");
	id_copy(out->id, whole_id ? whole_id : "");
	out->cols = value_int(reply.body, "cols", 0);
	out->rows = value_int(reply.body, "rows", 0);
	return 0;
}
