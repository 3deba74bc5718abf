/* Bugs for the emulator, which the linker puts between it and kaval to make buggy_kaval.
 *
 *   output "<hang>"         loops for ever
 *   output "<crash>"        aborts
 *   output "<stall:PATH>"   if PATH is a FIFO, removes it and sleeps until its writer has closed it
 *   a resize to 66 columns  loops for ever, unless the top row is blank */
#include <fcntl.h>
#include <unistd.h>

#include "kaval/vt/terminal.h"
#include "proto/lib/fd.h"

size_t real_feed(struct vt *vt, struct bytes in, bool stop_at_frame_end,
                 int64_t *budget) __asm__("__real_vt_feed");
size_t buggy_feed(struct vt *vt, struct bytes in, bool stop_at_frame_end,
                  int64_t *budget) __asm__("__wrap_vt_feed");
void real_resize(struct vt *vt, unsigned cols, unsigned rows) __asm__("__real_vt_resize");
void buggy_resize(struct vt *vt, unsigned cols, unsigned rows) __asm__("__wrap_vt_resize");

/* ThreadSanitizer delivers a signal only in the calls that it intercepts, such as close. */
static void hang(void)
{
	while (close(-1) < 0)
		continue;
}

static void stall(struct bytes rest)
{
	const uint8_t *end = memchr(rest.ptr, '>', rest.len);
	AUTO(freep)
	char *path = xstrndup((const char *)rest.ptr, end ? (size_t)(end - rest.ptr) : 0);
	AUTO(closep) int fifo = open(path, O_RDONLY | O_CLOEXEC);

	if (fifo < 0)
		return;
	unlink(path);
	for (char byte; read(fifo, &byte, 1);)
		continue;
}

static const uint8_t *find(struct bytes in, const char *text)
{
	return memmem(in.ptr, in.len, text, strlen(text));
}

size_t buggy_feed(struct vt *vt, struct bytes in, bool stop_at_frame_end, int64_t *budget)
{
	struct bytes taken = { in.ptr, real_feed(vt, in, stop_at_frame_end, budget) };
	const uint8_t *stalls = find(taken, "<stall:");

	if (find(taken, "<hang>"))
		hang();
	if (find(taken, "<crash>"))
		abort();
	if (stalls)
		stall(bytes_skip(taken, (size_t)(stalls - in.ptr) + strlen("<stall:")));
	return taken.len;
}

void buggy_resize(struct vt *vt, unsigned cols, unsigned rows)
{
	if (cols == 66 && vt->grid.lines[0].len)
		hang();
	real_resize(vt, cols, rows);
}
