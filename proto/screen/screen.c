#include "proto/screen/screen.h"

#include <errno.h>

#include "proto/lib/url.h"
#include "proto/screen/row.h"

int screen_head_read(struct bytes image, struct screen_head *head_out)
{
	struct screen_head head;

	if (image.len < sizeof head.version)
		return -EBADMSG;
	memcpy(&head.version, image.ptr, sizeof head.version);
	if (head.version != SCREEN_VERSION)
		return -EPROTO;
	if (image.len < sizeof head)
		return -EBADMSG;
	memcpy(&head, image.ptr, sizeof head);
	if (head.metadata_size < sizeof head || head.metadata_size > SCREEN_IMAGE_MAX ||
	    head.cols < SCREEN_COLS_MIN || head.cols > SCREEN_COLS_MAX ||
	    head.rows < SCREEN_ROWS_MIN || head.rows > SCREEN_ROWS_MAX ||
	    head.cursor_x >= head.cols || head.cursor_y >= head.rows)
		return -EBADMSG;
	*head_out = head;
	return 0;
}

static struct bytes slice(struct bytes image, size_t at, size_t len)
{
	if (at > image.len || len > image.len - at)
		return (struct bytes){ image.ptr, 0 };
	return (struct bytes){ image.ptr + at, len };
}

struct bytes screen_metadata_text(struct bytes image, const struct screen_head *head,
                                  enum screen_topic topic)
{
	return slice(image, head->metadata[topic].at, head->metadata[topic].len);
}

struct bytes screen_visible_rows(struct bytes image, const struct screen_head *head)
{
	return slice(image, head->visible_at, head->visible_len);
}

char *screen_directory(struct bytes image, const struct screen_head *head)
{
	struct bytes metadata = screen_metadata_text(image, head, SCREEN_DIRECTORY);
	AUTO(freep) char *url = xstrndup((const char *)metadata.ptr, metadata.len);

	return url_file_path(url);
}

void screen_make_blank(struct buf *image, unsigned cols, unsigned rows)
{
	const struct row_head empty_row = { .size = sizeof empty_row };
	struct screen_head head = { .version = SCREEN_VERSION,
		                    .metadata_size = sizeof head,
		                    .cols = (uint16_t)cols,
		                    .rows = (uint16_t)rows,
		                    .visible_at = sizeof head,
		                    .visible_len = rows * (uint32_t)sizeof empty_row };

	image->len = 0;
	buf_add(image, &head, sizeof head);
	while (rows--)
		buf_add(image, &empty_row, sizeof empty_row);
}
