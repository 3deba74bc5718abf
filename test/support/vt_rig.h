/* vt_rig.h: an emulator with a host that keeps everything in memory, and aborts if the emulator
 * breaks a promise of struct vt_host. */
#pragma once
#include "kaval/vt/vt.h"
#include "proto/screen/render.h"

struct rig {
	struct vt *vt;
	struct vt_host host;
	struct buf history; /* rows end to end */
	struct buf replies;
	struct buf stream;  /* all that was fed */
	struct buf visible; /* what a viewer has had of it: up to the boundary, less the withheld */
	/* The rest is private. */
	struct buf row_starts, image, text;
	uint8_t *reserved;
	size_t reserved_len;
	uint64_t forwarded, last_reply;
};

/* Aborts, naming the check, unless it holds. */
#define RIG_CHECK(holds) rig_check(holds, #holds, __FILE__, __LINE__)
void rig_check(bool holds, const char *check, const char *file, int line);

struct rig *rig_new(unsigned cols, unsigned rows);
/* For AUTO(rig_freep). */
void rig_freep(struct rig **rig);

void rig_feed(struct rig *rig, struct bytes in);
/* Returns how much the budget (vt_feed) was enough for. */
size_t rig_feed_some(struct rig *rig, struct bytes in, int64_t budget);
void rig_type(struct rig *rig, const char *text);
/* Replace the emulator by one loaded from its image, which must save as the same image. */
void rig_reload(struct rig *rig);
/* A new rig of the same size, fed with this one's repaint. */
struct rig *rig_repainted(struct rig *rig);

/* These results last until the same function is next called on the rig. */
struct bytes rig_image(struct rig *rig);
const char *rig_render(struct rig *rig, struct render_options options);
/* The visible rows, without the blank ones at the end. */
const char *rig_screen(struct rig *rig);
/* History and the visible rows as logical lines, without the blank ones at the end. */
const char *rig_transcript(struct rig *rig);

/* The name of a part of the state that a viewer's terminal holds too and that differs between the
 * two, or NULL if there is none. */
const char *rig_difference(struct rig *a, struct rig *b);
