/* Any bytes as a brief, as a script's keys, and as the output of a command that exec runs. */
#include "padi/input/typing_encoder.h"
#include "padi/shell/exec_capture.h"
#include "proto/keys/typed_line.h"

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size);

static struct capture capture_in_pieces(struct bytes output, size_t piece)
{
	struct capture c = { .tag = "t", .shell = 1, .max = 64 };

	capture_feed(&c, bytes_of("\33]633;P;KoluExec=t\a"));
	for (size_t at = 0; at < output.len; at += piece)
		capture_feed(&c, (struct bytes){ output.ptr + at, MIN(piece, output.len - at) });
	capture_finish(&c);
	return c;
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
	struct bytes input = { data, size };
	AUTO(capture_free) struct capture whole = capture_in_pieces(input, size + 1);
	AUTO(capture_free) struct capture cut = capture_in_pieces(input, 1 + size % 7);
	AUTO(buf_free) struct buf plain = { 0 }, paste = { 0 };
	struct store_line line = { 0 };

	if (whole.state != cut.state || whole.status != cut.status || whole.output.len > whole.max)
		abort();
	typing_make_plain(input, &plain);
	typing_encode_paste(buf_bytes(&plain), &paste);
	/* Nothing in a paste is a key. */
	if (memmem(paste.ptr, paste.len - 1, "\33[201~", 6))
		abort();
	typed_line_update_script(&line, buf_bytes(&paste), (struct keystroke){ 1, 1, 1 });
	if (line.entered_ms)
		abort();
	typed_line_update_script(&line, input, (struct keystroke){ 1, 1, 1 });
	return 0;
}
