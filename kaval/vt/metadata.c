/* The metadata that a program reports by OSC: its title, directory, command marks, status and how
 * it is resumed. All of it is kept as valid UTF-8 without control characters, but for the newlines
 * between reports. */
#include <inttypes.h>

#include "kaval/vt/fields.h"
#include "kaval/vt/terminal.h"
#include "proto/lib/utf8.h"

void metadata_set(struct vt *vt, enum screen_topic topic, struct bytes text)
{
	vt->metadata[topic].offset = vt->s.offset;
	vt->metadata[topic].text.len = 0;
	spend(vt, text.len);
	utf8_printable(&vt->metadata[topic].text, text);
}

uint64_t vt_metadata_offset(const struct vt *vt)
{
	uint64_t latest = 0;

	for (size_t i = 0; i < SCREEN_TOPICS; i++)
		latest = MAX(latest, vt->metadata[i].offset);
	return latest;
}

void metadata_set_title(struct vt *vt, struct bytes text)
{
	struct buf *title = &vt->metadata[SCREEN_TITLE].text;

	metadata_set(vt, SCREEN_TITLE, text);
	if (title->len > TITLE_MAX)
		for (title->len = TITLE_MAX; (title->ptr[title->len] & 0xc0) == 0x80;)
			title->len--;
}

/* Add a line, and drop the oldest ones beyond most. */
static void add_line(struct buf *lines, struct bytes text, size_t most)
{
	size_t count = 0;

	utf8_printable(lines, text);
	buf_byte(lines, '\n');
	for (size_t at = lines->len; at > 0; at--) {
		if (lines->ptr[at - 1] == '\n' && count++ == most) {
			buf_drop(lines, at);
			return;
		}
	}
}

void metadata_push_title(struct vt *vt)
{
	add_line(&vt->title_stack, buf_bytes(&vt->metadata[SCREEN_TITLE].text), TITLE_STACK_MAX);
	spend(vt, vt->title_stack.len);
}

void metadata_pop_title(struct vt *vt)
{
	struct buf *stack = &vt->title_stack;

	if (!stack->len)
		return;
	const uint8_t *before = memrchr(stack->ptr, '\n', stack->len - 1);
	size_t at = before ? (size_t)(before + 1 - stack->ptr) : 0;
	metadata_set_title(vt, (struct bytes){ stack->ptr + at, stack->len - 1 - at });
	stack->len = at;
}

/* Ids form a tree, as in "build/test", under the empty one. */
static bool is_below(struct bytes id, struct bytes ancestor)
{
	return !ancestor.len || (id.len > ancestor.len && id.ptr[ancestor.len] == '/' &&
	                         !memcmp(id.ptr, ancestor.ptr, ancestor.len));
}

/* A report replaces the one of its id, and a "clear" those below that too. */
void metadata_add_status(struct vt *vt, struct bytes report)
{
	struct buf *lines = &vt->metadata[SCREEN_STATUS].text, kept = { 0 };
	struct bytes id = field_value(report, "id=");
	bool clears = field_is(field_value(report, "state="), "clear");

	if (report.len > STATUS_MAX)
		return;
	spend(vt, 2 * lines->len);
	for (struct bytes in = buf_bytes(lines); in.len;) {
		struct bytes line = field_next(&in, '\n'), other = field_value(line, "id=");
		/* Ids that were cleared must not crowd out the live ones. */
		bool is_cleared = other.len && field_is(field_value(line, "state="), "clear");

		if (!is_cleared && !bytes_equal(other, id) && !(clears && is_below(other, id))) {
			buf_add(&kept, line.ptr, line.len);
			buf_byte(&kept, '\n');
		}
	}
	add_line(&kept, report, STATUS_IDS_MAX);
	buf_free(lines);
	*lines = kept;
	vt->metadata[SCREEN_STATUS].offset = vt->s.offset;
}

/* Only padi can tell which reports are authentic, so none replaces another. */
void metadata_add_resume(struct vt *vt, struct bytes report)
{
	struct buf *lines = &vt->metadata[SCREEN_RESUME].text;

	if (report.len > RESUME_MAX)
		return;
	spend(vt, 2 * (lines->len + report.len));
	buf_printf(lines, "%" PRIu64 ";", vt->s.offset);
	add_line(lines, report, RESUME_REPORTS_MAX);
	vt->metadata[SCREEN_RESUME].offset = vt->s.offset;
}
