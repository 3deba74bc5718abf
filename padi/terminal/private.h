/* private.h: the writable side of terminal.h. Only this folder may include it. */
#pragma once
#include "padi/terminal/terminal.h"

struct terminal {
	struct record record; /* only lifecycle.c writes record.life */
	struct observed observed;
	bool is_spawning, is_restarting;
};

/* Moves *record. */
struct terminal *terminal_add(struct record *record);
/* From memory only. */
void terminal_remove(struct terminal *t);
/* Forget all that was known of its last process, to make room for the next. */
void terminal_forget_process(struct terminal *t);

/* Map the store that kaval has passed. If that fails, any earlier mapping stays. */
void terminal_map_store(struct terminal *t, int fd);
void terminal_unmap_store(struct terminal *t);

/* Call its listeners. id is copied first, so it may point into the terminal. */
void terminal_changed(const char *id);
