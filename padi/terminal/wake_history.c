#include "padi/terminal/wake_history.h"

#include "padi/base/settings.h"
#include "padi/log/history.h"
#include "padi/terminal/logging.h"
#include "proto/screen/render.h"

enum { PRELUDE_MAX = 3 * MIB, IMAGE_MAX = 768 * KIB };

void wake_history_free(struct wake_history *h)
{
	log_source_free(&h->source);
	buf_free(&h->prelude);
}

/* Keep the last whole lines that fit. Returns how many were dropped. */
static uint64_t keep_last_lines(struct buf *text, size_t max)
{
	struct bytes rest = buf_bytes(text);
	uint64_t dropped = 0;

	for (; rest.len > max; dropped++)
		bytes_take_line(&rest);
	buf_drop(text, text->len - rest.len);
	return dropped;
}

static void render(const struct store_copy *copy, bool with_screen, struct buf *out)
{
	struct render_options options = { .history = true,
		                          .viewport = with_screen,
		                          .ansi = true,
		                          .join = true,
		                          .tail = SIZE_MAX };

	screen_render(buf_bytes(&copy->image), buf_bytes(&copy->history), options, out, NULL);
}

/* The lines that the log lacks, and the screen. Only kaval can show what an alternate screen
 * covers, so it gets the image of one, unless that is too large. */
static void render_rest(struct wake_history *h, struct history *history, struct buf *out)
{
	const struct store_copy *screen = &h->source.saved.screen;
	struct screen_head head = { 0 };
	struct log_state log;

	log_read_state(h->source.log, &log);
	screen_head_read(buf_bytes(&screen->image), &head);
	h->sends_image = (head.modes & SCREEN_ALTERNATE) && screen->image.len <= IMAGE_MAX;
	h->line = MIN(MAX(log.end[LOG_LINES], screen->bounds.oldest), screen->end_line);
	if (history_read_from(history, h->line, UINT64_MAX, 0) == 0)
		render(&history->copy, !h->sends_image, out);
	uint64_t dropped = keep_last_lines(out, PRELUDE_MAX);

	h->line += dropped;
	h->is_shortened = dropped;
}

static int make_prelude(void *context, struct error *err UNUSED)
{
	struct wake_history *h = context;
	AUTO(history_free) struct history history = { .source = &h->source };
	AUTO(buf_free) struct buf rest = { 0 };

	log_source_load_from(&h->source, h->saved);
	render_rest(h, &history, &rest);
	if (!h->is_shortened && history_read_before(&history, h->line, STORE_HISTORY_LINES,
	                                            PRELUDE_MAX, CROSS_GAPS) == 0) {
		render(&history.copy, false, &h->prelude);
		keep_last_lines(&h->prelude, PRELUDE_MAX - rest.len);
		h->follows_gap = h->prelude.len && history.lost;
	}
	h->settled_len = h->prelude.len;
	buf_add(&h->prelude, rest.ptr, rest.len);
	return 0;
}

/* If the copy fails, the prelude has the lines instead. But without the log's ends, new output
 * would get offsets that it already has. */
static int copy_to_log(void *context, struct error *err)
{
	struct wake_history *h = context;
	AUTO(freep) char *folder = segment_folder(log_id(h->source.log));
	struct log_state state;
	AUTO(log_source_free) struct log_source before = log_source_dup(&h->source);

	log_source_load_from(&before, h->saved);
	if (h->is_logged)
		log_copy_saved(h->source.log, h->saved, before.is_cut, &h->budget);
	int rc = log_read_state(h->source.log, &state);

	if (rc < 0)
		return FAIL(err, ERR_UNREADABLE,
		            "terminal %.8s was not woken, as its log in %s cannot be read: %s. To "
		            "wake it without the log, move that folder aside",
		            log_id(h->source.log), folder, strerror(-rc));
	return 0;
}

static void on_made(void *context, const struct error *err)
{
	struct wake_history *h = context;

	h->done(h->context, err);
}

static void on_copied(void *context, const struct error *err)
{
	if (err)
		on_made(context, err);
	else
		log_source_run(make_prelude, on_made, context);
}

static void on_settings_read(void *context)
{
	struct wake_history *h = context;

	/* If it has been removed meanwhile, its log must not come back. */
	h->is_logged = logging_is_on() && terminal_find(log_id(h->source.log));
	h->budget = logging_budget();
	log_writer_run(copy_to_log, on_copied, h);
}

void wake_history_prepare(struct wake_history *h, const struct terminal *t,
                          const struct screen_file *saved, job_done *done, void *context)
{
	*h = (struct wake_history){ saved, terminal_source(t), .done = done, .context = context };
	store_ref_drop(h->source.store);
	h->source.store = NULL;
	settings_refresh(on_settings_read, h);
}

void wake_history_pack(const struct wake_history *h, const char *notice, struct pack *args)
{
	const struct store_copy *screen = &h->source.saved.screen;
	AUTO(freep)
	char *line = xasprintf(
	        "%s%s%s", notice,
	        h->source.is_cut ? "; it was cut off, and its last output may be missing" : "",
	        h->is_shortened ? "; older history is missing, as no log has it" : "");

	pack_int(args, "offset", (int64_t)h->source.end);
	pack_int(args, "line", (int64_t)h->line);
	pack_int(args, "clearedLine", (int64_t)screen->bounds.cleared);
	pack_bool(args, "followsGap", h->follows_gap);
	pack_bin(args, "prelude", buf_bytes(&h->prelude));
	pack_int(args, "preludeSettled", (int64_t)h->settled_len);
	if (h->sends_image)
		pack_bin(args, "preludeImage", buf_bytes(&screen->image));
	pack_str(args, "preludeNotice", line);
}
