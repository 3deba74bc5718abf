/* screen_source.h: where the verbs that read screens get them: the store once it shows all output
 * so far, or the saved screen of a terminal that has none. */
#pragma once
#include "padi/terminal/terminal.h"
#include "proto/screen/render.h"
#include "proto/store/reader.h"

/* The default of maxBytes. Agents' clients refuse an answer of much more. */
enum { SCREEN_ANSWER_BYTES = 48 * KIB };

/* Exactly one of store and saved is set. Both last only for the callback, which may move saved. */
struct screen_source {
	const struct terminal *terminal;
	const struct store *store;
	struct store_copy *saved;
};

/* source is NULL on failure. This may run from inside screen_locate. */
typedef void screen_located(void *context, struct screen_source *source, const struct error *err);
void screen_locate(const struct terminal *t, screen_located *done, void *context);

struct screen_read {
	struct call *call;
	const struct terminal *terminal;
	struct store_copy copy;
	struct screen_head head;
	bool hides_blank_top;
};

/* Answer a call from its terminal's screen, read with at least that many logical lines of history.
 * describe adds to the result, which has the id. It returns 0, or fails as screen_render does. */
typedef int screen_describer(const struct screen_read *r, struct pack *out);
void screen_answer(struct call *call, size_t history_lines, screen_describer *describe);

/* Add the offset and the hash, by which later calls can refer to this screen. */
void screen_pack_offset_and_hash(const struct screen_read *r, struct pack *out);

/* Whether the copy begins with blank rows that no verb shows. `kolu run` starts below whatever its
 * window held, and those rows are blank in kolu's screen. */
bool screen_hides_blank_top(enum launch_kind launch, const struct store_copy *copy);
/* Fills *err from a failure of store_read or screen_render, and returns -1. */
int screen_explain(int rc, struct error *err);
