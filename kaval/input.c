#include "kaval/input.h"

#include <errno.h>
#include <sys/sendfile.h>
#include <unistd.h>

#include "kaval/store_alloc.h"
#include "proto/keys/typed_line.h"
#include "proto/lib/clock.h"
#include "proto/store/reader.h"

enum { WRITE_MAX = 64 * KIB };

static size_t tail_position(const struct store *store)
{
	return (size_t)(store->input.tail - STORE_INPUT_AT) % STORE_INPUT_SIZE;
}

size_t input_queued(const struct store *store)
{
	return (store->input.state.head + STORE_INPUT_SIZE - tail_position(store)) %
	       STORE_INPUT_SIZE;
}

void input_recover(struct store *store)
{
	struct store_input *in = &store->input;

	if (!in->intent.armed)
		return;
	/* A reader that sees the new counts must see the new line. */
	store->line = store->intended_line;
	atomic_thread_fence(memory_order_release);
	in->state = in->intent.state;
	if (in->intent.receipt_index < STORE_RECEIPTS)
		in->receipts[in->intent.receipt_index] = in->intent.receipt;
	IN_ORDER();
	in->intent.armed = false;
	IN_ORDER();
}

static uint32_t receipt_index(const struct store *store, int64_t token)
{
	const struct store_receipt *own = receipt_find(store, token);

	if (!token)
		return STORE_RECEIPTS;
	return (uint32_t)((own ? own : receipt_oldest(store)) - store->input.receipts);
}

static bool enqueue(struct store *store, struct bytes data, struct store_input_state next,
                    struct store_receipt receipt, const struct store_line *line)
{
	struct store_input *in = &store->input;
	uint8_t *queue = store_at(store, STORE_INPUT_AT);
	size_t head = next.head % STORE_INPUT_SIZE,
	       until_wrap = MIN(data.len, STORE_INPUT_SIZE - head);

	if (data.len >= STORE_INPUT_SIZE - input_queued(store))
		return false;
	memcpy(queue + head, data.ptr, until_wrap);
	memcpy(queue, data.ptr + until_wrap, data.len - until_wrap);

	next.head = (head + data.len) % STORE_INPUT_SIZE;
	in->intent.state = next;
	store->intended_line = *line;
	in->intent.receipt = receipt;
	in->intent.receipt_index = receipt_index(store, receipt.token);
	IN_ORDER();
	in->intent.armed = true;
	IN_ORDER();
	input_recover(store);
	return true;
}

struct store_line input_line(const struct store *store)
{
	struct screen_head head = { 0 };
	struct slot_view view;

	if (store_view_slot(store, store->generation, &view) == 0)
		screen_head_read(view.image, &head);
	return typed_line_current(store, &head);
}

bool input_add(struct store *store, struct bytes data, enum input_source source,
               struct store_receipt receipt, const struct store_line *line)
{
	struct store_input_state next = store->input.state;

	next.counts[source]++;
	receipt.monotonic_ms = clock_now_ms();
	return enqueue(store, data, next, receipt, line);
}

void input_add_reply(struct store *store, uint64_t query_end, struct bytes answer)
{
	struct store_input_state next = store->input.state;

	if (query_end <= next.replied_through)
		return;
	next.replied_through = query_end;
	next.counts[INPUT_TERMINAL]++;
	enqueue(store, answer, next, (struct store_receipt){ 0 }, &store->line);
}

/* For kernels whose PTYs refuse sendfile(). A kill here loses the bytes, but never repeats them. */
static ssize_t write_at_most_once(struct store *store, int master, size_t len)
{
	int64_t before = store->input.tail;

	store->input.tail += (int64_t)len;
	IN_ORDER();
	ssize_t n = write(master, store_at(store, (size_t)before), len);
	store->input.tail = before + MAX(n, 0);
	return n;
}

/* Returns whether the PTY took anything. A short write need not mean that it is full: a signal cuts
 * one short too. */
static bool write_some(struct store *store, int store_fd, int master)
{
	size_t at = tail_position(store);
	size_t len = MIN(MIN(input_queued(store), STORE_INPUT_SIZE - at), WRITE_MAX);

	if (!len)
		return false;
	store->input.tail = (int64_t)(STORE_INPUT_AT + at);
	ssize_t n = sendfile64(master, store_fd, &store->input.tail, len);
	if (n < 0 && errno == EINVAL)
		n = write_at_most_once(store, master, len);
	if (n < 0 && errno == EIO) { /* hung up: nobody will ever read it */
		n = (ssize_t)len;
		store->input.tail += n;
	}
	if (n > 0)
		memset(store_at(store, STORE_INPUT_AT + at), 0, (size_t)n);
	return n > 0;
}

bool input_flush(struct store *store, int store_fd, int master)
{
	while (write_some(store, store_fd, master))
		continue;
	return input_queued(store) > 0;
}

void input_discard(struct store *store)
{
	store->input.tail = (int64_t)(STORE_INPUT_AT + store->input.state.head % STORE_INPUT_SIZE);
	input_trim(store);
}

void input_trim(struct store *store)
{
	if (!input_queued(store))
		store_punch(store, STORE_INPUT_AT, STORE_INPUT_AT + STORE_INPUT_SIZE);
}
