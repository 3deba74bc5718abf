#include "padi/matcher.h"

#include "proto/screen/strip.h"
#include "proto/verbs/pattern.h"

enum { CARRIED_CHARACTERS = 4096 };

struct window {
	struct buf text;
	bool continued; /* it starts in the middle of a line */
};

struct matcher {
	struct pattern *pattern;
	struct window raw, stripped;
	enum strip_state state;
};

struct matcher *matcher_new(struct bytes pattern, struct error *err)
{
	struct pattern *compiled = pattern_new(pattern, err);

	if (!compiled)
		return NULL;
	struct matcher *m = xcalloc(1, sizeof *m);
	m->pattern = compiled;
	return m;
}

void matcher_free(struct matcher *m)
{
	if (!m)
		return;
	pattern_free(m->pattern);
	buf_free(&m->raw.text);
	buf_free(&m->stripped.text);
	free(m);
}

void matcher_allow(struct matcher *m, int64_t cpu_ms)
{
	pattern_allow(m->pattern, cpu_ms);
}

void matcher_gap(struct matcher *m)
{
	m->raw.text.len = m->stripped.text.len = 0;
	m->raw.continued = m->stripped.continued = true;
	m->state = STRIP_TEXT;
}

static bool ends_line(uint8_t c)
{
	return c == '\n' || c == '\r';
}

static char *line_at(struct bytes text, size_t start)
{
	enum strip_state state = STRIP_TEXT;
	struct buf line = { 0 };

	while (start + 1 < text.len && ends_line(text.ptr[start]))
		start++;
	size_t end = start;
	while (start > 0 && !ends_line(text.ptr[start - 1]))
		start--;
	while (end < text.len && !ends_line(text.ptr[end]))
		end++;
	strip_escapes(&state, (struct bytes){ text.ptr + start, end - start }, &line);
	return buf_str(&line);
}

static void keep_the_end(struct window *w)
{
	size_t from = w->text.len, characters = 0;

	/* The second bound is for output that is not UTF-8. */
	while (from > 0 && characters < CARRIED_CHARACTERS &&
	       w->text.len - from < 4 * (size_t)CARRIED_CHARACTERS)
		characters += (w->text.ptr[--from] & 0xc0) != 0x80;
	if (from)
		w->continued = !ends_line(w->text.ptr[from - 1]);
	buf_drop(&w->text, from);
}

static int search(struct matcher *m, struct window *w, char **line_out)
{
	size_t start;
	int found = pattern_find(m->pattern, buf_bytes(&w->text), w->continued, &start);

	if (found > 0)
		*line_out = line_at(buf_bytes(&w->text), start);
	keep_the_end(w);
	return found;
}

int matcher_feed(struct matcher *m, struct bytes output, char **line_out)
{
	buf_add(&m->raw.text, output.ptr, output.len);
	strip_escapes(&m->state, output, &m->stripped.text);
	int found = search(m, &m->stripped, line_out);
	return found ? found : search(m, &m->raw, line_out);
}
