#include "clients/mcp/write_queue.h"

#include <errno.h>
#include <limits.h>
#include <poll.h>
#include <sys/socket.h>
#include <unistd.h>

struct batch {
	struct buf answers; /* joined by commas */
	size_t references;
};

struct batch *batch_new(void)
{
	return batch_hold(xcalloc(1, sizeof(struct batch)));
}

struct batch *batch_hold(struct batch *b)
{
	if (b)
		b->references++;
	return b;
}

void batch_release(struct batch **b, struct write_queue *out)
{
	struct batch *batch = *b;

	*b = NULL;
	if (!batch || --batch->references)
		return;
	if (batch->answers.len)
		buf_printf(&out->lines, "[%s]\n", buf_str(&batch->answers));
	buf_free(&batch->answers);
	free(batch);
}

void write_queue_add_text(struct write_queue *out, struct batch *b, struct bytes json)
{
	if (b && b->answers.len)
		buf_byte(&b->answers, ',');
	buf_add(b ? &b->answers : &out->lines, json.ptr, json.len);
	if (!b)
		buf_byte(&out->lines, '\n');
}

void write_queue_add(struct write_queue *out, struct batch *b, json_t *message)
{
	AUTO(buf_free) struct buf text = { 0 };

	json_append(&text, message, false);
	json_decref(message);
	write_queue_add_text(out, b, buf_bytes(&text));
}

size_t write_queue_size(const struct write_queue *out)
{
	return out->lines.len - out->sent;
}

/* A pipe that polls as writable has room for PIPE_BUF bytes. */
static ssize_t write_some(int fd, struct bytes data)
{
	ssize_t n = send(fd, data.ptr, data.len, MSG_DONTWAIT | MSG_NOSIGNAL);

	if (n < 0 && errno == ENOTSOCK)
		n = poll(&(struct pollfd){ fd, POLLOUT, 0 }, 1, 0) > 0
		            ? write(fd, data.ptr, MIN(data.len, PIPE_BUF))
		            : 0;
	return n >= 0 ? n : errno == EAGAIN || errno == EINTR ? 0 : -errno;
}

int write_queue_flush(struct write_queue *out, int fd)
{
	ssize_t n = 0;

	while (write_queue_size(out) &&
	       (n = write_some(fd, bytes_skip(buf_bytes(&out->lines), out->sent))) > 0)
		out->sent += (size_t)n;
	if (out->sent >= write_queue_size(out)) {
		buf_drop(&out->lines, out->sent);
		out->sent = 0;
	}
	if (!out->lines.len)
		buf_free(&out->lines);
	return n < 0 ? (int)n : 0;
}
