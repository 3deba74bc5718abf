#include "padi/base/shared_output.h"

#include <search.h>

static void *pieces; /* a tsearch tree */
static pthread_mutex_t pieces_lock = PTHREAD_MUTEX_INITIALIZER;

static int compare(const void *left, const void *right)
{
	const struct shared_output *a = left, *b = right;

	if (a->offset != b->offset)
		return a->offset < b->offset ? -1 : 1;
	if (a->bytes.len != b->bytes.len)
		return a->bytes.len < b->bytes.len ? -1 : 1;
	return a == b ? 0 : memcmp(a->bytes.ptr, b->bytes.ptr, a->bytes.len);
}

struct shared_output *shared_output_get(uint64_t offset, struct bytes bytes)
{
	struct shared_output key = { .offset = offset, .bytes = bytes };

	pthread_mutex_lock(&pieces_lock);
	struct shared_output **found = tfind(&key, &pieces, compare);
	struct shared_output *piece = found ? *found : xrealloc(NULL, sizeof *piece + bytes.len);

	if (!found) {
		*piece = key;
		piece->bytes.ptr = memcpy(piece + 1, bytes.ptr, bytes.len);
		pthread_mutex_init(&piece->lock, NULL);
		if (!tsearch(piece, &pieces, compare))
			abort();
	}
	piece->references++;
	pthread_mutex_unlock(&pieces_lock);
	return piece;
}

void shared_output_drop(struct shared_output *piece)
{
	pthread_mutex_lock(&pieces_lock);
	if (!--piece->references) {
		tdelete(piece, &pieces, compare);
		pthread_mutex_destroy(&piece->lock);
		buf_free(&piece->stripped);
		free(piece);
	}
	pthread_mutex_unlock(&pieces_lock);
}

void shared_output_strip(struct shared_output *piece, enum strip_state *state, struct buf *out)
{
	pthread_mutex_lock(&piece->lock);
	if (!piece->is_stripped) {
		piece->state_before = piece->state_after = *state;
		strip_escapes(&piece->state_after, piece->bytes, &piece->stripped);
		piece->is_stripped = true;
	}
	pthread_mutex_unlock(&piece->lock);
	/* A search that began inside a sequence, or after a gap, may be in another state. */
	if (*state != piece->state_before) {
		strip_escapes(state, piece->bytes, out);
		return;
	}
	buf_add(out, piece->stripped.ptr, piece->stripped.len);
	*state = piece->state_after;
}
