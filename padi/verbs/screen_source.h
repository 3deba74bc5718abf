/* screen_source.h: how the verbs that read screens and history get them: from a source
 * (padi/log/source.h), once the store shows all output so far. */
#pragma once
#include "padi/log/history.h"
#include "padi/terminal/terminal.h"
#include "proto/screen/render.h"

/* The default of maxBytes. Agents' clients refuse an answer of much more. */
enum { SCREEN_ANSWER_BYTES = 48 * KIB };

/* Wait until a terminal's source is worth taking. t is NULL on failure. This may run from inside
 * screen_locate. */
typedef void screen_located(void *context, const struct terminal *t, const struct error *err);
void screen_locate(const struct terminal *t, screen_located *done, void *context);

/* All that a describer may use, as it may run on another thread. */
struct screen_read {
	value *args;
	int32_t pid;
	bool is_active;
	enum launch_kind launch;
	struct history history;
	struct screen_head head; /* of the last read's screen */
};

/* Answer a call from its terminal's source. describe reads what it needs, and adds to the result,
 * which has the id. It returns 0, or the failure of a read or of screen_render. It first runs on
 * the loop; if it turns out to need the disk, it starts again on another thread. */
typedef int screen_describer(struct screen_read *r, struct pack *out);
void screen_answer(struct call *call, screen_describer *describe);

/* As history_read_before, with HISTORY_BYTES_MAX, and it fills r->head. */
int screen_read_before(struct screen_read *r, uint64_t before, uint64_t count, enum gap_rule rule);
/* Add the offset and the hash, by which later calls can refer to this screen. */
void screen_pack_offset_and_hash(const struct screen_read *r, struct pack *out);
/* Add outputLost, if some of the lines that were asked for are gone. */
void screen_pack_loss(bool lost, struct pack *out);

/* Whether the copy begins with blank rows that no verb shows. `kolu run` starts below whatever its
 * window held, and those rows are blank in kolu's screen. */
bool screen_hides_blank_top(enum launch_kind launch, const struct store_copy *copy);
