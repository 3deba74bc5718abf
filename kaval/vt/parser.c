/* Cut the stream into text, controls and sequences, and decide which bytes viewers do not get.
 *
 * step() handles any byte in any state. For speed, vt_feed bypasses it for a character or a common
 * CSI that is complete in its input. */
#include "kaval/vt/fields.h"
#include "kaval/vt/print_fast.h"
#include "proto/lib/utf8.h"

enum { ENQ = 0x05, BEL = 0x07, CAN = 0x18, SUB = 0x1a, ESC = 0x1b, DEL = 0x7f };

enum {
	CSI_LEN_MAX = 4 * KIB,
	CLIPBOARD_LEN_MAX = MIB, /* an OSC 52 write is not kept, so it may outgrow STRING_MAX */
	STEP_WORK = 2,
	STRING_BYTE_WORK = 16, /* a few bytes can ask for a colour, which takes a printf */
};

static void withhold_range(struct vt *vt, uint64_t start, uint64_t end)
{
	if (start >= end)
		return;
	vt->s.withheld_end = end;
	vt->host.withhold(vt->host.context, start, end);
}

/* The controls inside a sequence take effect even if it does not, so viewers need them. */
static void withhold(struct vt *vt, uint64_t start, uint64_t end)
{
	const struct sequence *seq = &vt->sequence;

	for (unsigned i = 0; i < seq->deferred_count; i++) {
		if (seq->deferred_at[i] >= start && seq->deferred_at[i] < end) {
			withhold_range(vt, start, seq->deferred_at[i]);
			start = seq->deferred_at[i] + 1;
		}
	}
	withhold_range(vt, start, end);
}

/* Its digits go and the separators stay, which leaves a zero that names no mode. */
void parser_withhold_parameter(struct vt *vt, unsigned i)
{
	const struct sequence *seq = &vt->sequence;
	uint64_t end = i + 1 < seq->count ? seq->start + seq->parameter_at[i + 1] : vt->s.offset;

	withhold(vt, seq->start + seq->parameter_at[i], end - 1);
}

static void begin(struct vt *vt, enum parser_state state, uint64_t start)
{
	vt->sequence = (struct sequence){ .state = state, .start = start };
	vt->string.len = 0;
}

static void run_deferred(struct vt *vt)
{
	for (unsigned i = 0; i < vt->sequence.deferred_count; i++)
		control_run(vt, vt->sequence.deferred[i]);
}

/* A viewer must not see a broken-off sequence: what follows a withheld one could complete it. */
static void abandon(struct vt *vt, uint64_t end)
{
	run_deferred(vt);
	withhold(vt, vt->sequence.start, end);
	vt->sequence.state = PARSE_GROUND;
}

static bool string_run(struct vt *vt)
{
	struct bytes text = buf_bytes(&vt->string);

	spend(vt, text.len * STRING_BYTE_WORK);
	if (vt->sequence.prefix == ']')
		return osc_run(vt, text);
	query_dcs(vt, text);
	return false;
}

static void finish(struct vt *vt, uint8_t final)
{
	struct sequence *seq = &vt->sequence;

	spend(vt, SEQUENCE_WORK);
	run_deferred(vt);
	bool shown = !seq->spoiled && (seq->state == PARSE_CSI      ? csi_run(vt, final)
	                               : seq->state == PARSE_ESCAPE ? escape_run(vt, final)
	                                                            : string_run(vt));
	if (!shown)
		withhold(vt, seq->start, vt->s.offset);
	seq->state = PARSE_GROUND;
}

static void step_ground(struct vt *vt, uint8_t byte)
{
	uint64_t at = vt->s.offset - 1;

	if (byte == ESC) {
		begin(vt, PARSE_ESCAPE, at);
	} else if (byte == ENQ || ((byte & 0xc0) == 0x80 && at && at == vt->s.withheld_end)) {
		/* The latter could complete a character across the gap. */
		withhold_range(vt, at, at + 1);
	} else if (byte < ' ' || byte == DEL) {
		control_run(vt, byte);
	} else if (byte >= 0xc2 && byte <= 0xf4) {
		begin(vt, PARSE_UTF8, at);
		vt->sequence.utf8[vt->sequence.count++] = byte;
	} else {
		print_code(vt, byte < 0x80 ? byte : UTF8_REPLACEMENT);
	}
}

static void step_utf8(struct vt *vt, uint8_t byte)
{
	struct sequence *seq = &vt->sequence;
	uint8_t lead = seq->utf8[0];
	bool second = seq->count == 1;
	uint8_t lowest = second && lead == 0xe0 ? 0xa0 : second && lead == 0xf0 ? 0x90 : 0x80;
	uint8_t highest = second && lead == 0xed ? 0x9f : second && lead == 0xf4 ? 0x8f : 0xbf;
	uint32_t code = UTF8_REPLACEMENT;

	if (byte < lowest || byte > highest) {
		seq->state = PARSE_GROUND;
		print_code(vt, code);
		step_ground(vt, byte);
		return;
	}
	seq->utf8[seq->count++] = byte;
	if (!utf8_decode((struct bytes){ seq->utf8, seq->count }, &code) && seq->count < UTF8_MAX)
		return;
	seq->state = PARSE_GROUND;
	if (code < 0xa0) /* some terminals take these for C1 controls */
		withhold_range(vt, seq->start, vt->s.offset);
	else
		print_code(vt, code);
}

static void add_intermediate(struct sequence *seq, uint8_t byte)
{
	seq->spoiled |= seq->intermediate != 0;
	seq->intermediate = byte;
}

static void step_escape(struct vt *vt, uint8_t byte)
{
	struct sequence *seq = &vt->sequence;

	if (byte < '0') {
		add_intermediate(seq, byte);
	} else if (!seq->intermediate && byte == '[') {
		seq->state = PARSE_CSI;
		seq->count = 1;
	} else if (!seq->intermediate && strchr("]PX^_", byte)) {
		seq->state = PARSE_STRING;
		seq->prefix = byte;
		seq->spoiled |= byte != ']' && byte != 'P';
	} else {
		finish(vt, byte);
	}
}

static void step_csi(struct vt *vt, uint8_t byte)
{
	struct sequence *seq = &vt->sequence;
	uint16_t *value = &seq->parameters[seq->count - 1];
	uint16_t len = (uint16_t)(vt->s.offset - seq->start);

	if (byte >= '@') {
		finish(vt, byte);
	} else if (byte < '0') {
		add_intermediate(seq, byte);
	} else if (seq->intermediate || seq->spoiled) {
		seq->spoiled = true;
	} else if (byte <= '9') {
		*value = (uint16_t)MIN(*value * 10 + byte - '0', UINT16_MAX);
	} else if (byte <= ';' && seq->count < PARAMETERS_MAX) {
		seq->colons |= (uint32_t)(byte == ':') << seq->count;
		seq->parameter_at[seq->count++] = len;
	} else {
		seq->spoiled = byte <= ';' || len != 3 + seq->deferred_count;
		seq->prefix = byte;
		seq->parameter_at[0] = len;
	}
}

/* Within an escape sequence or a CSI. */
static void step_sequence(struct vt *vt, uint8_t byte)
{
	struct sequence *seq = &vt->sequence;
	bool acts = byte >= BEL && byte <= 0x0f;

	if (vt->s.offset - seq->start > CSI_LEN_MAX)
		seq->spoiled = true;
	if (byte == ESC || byte == CAN || byte == SUB || byte > DEL ||
	    (acts && seq->deferred_count == DEFERRED_MAX)) {
		abandon(vt, vt->s.offset - 1);
		step_ground(vt, byte);
	} else if (acts) {
		seq->deferred_at[seq->deferred_count] = vt->s.offset - 1;
		seq->deferred[seq->deferred_count++] = byte;
	} else if (byte < ' ' || byte == DEL) {
		seq->spoiled |= byte == ENQ;
	} else if (seq->state == PARSE_ESCAPE) {
		step_escape(vt, byte);
	} else {
		step_csi(vt, byte);
	}
}

static void step_string(struct vt *vt, uint8_t byte)
{
	struct sequence *seq = &vt->sequence;
	struct bytes text = buf_bytes(&vt->string);

	if (byte == ESC) {
		seq->state = PARSE_STRING_ESCAPE;
	} else if (byte == BEL && seq->prefix == ']') {
		finish(vt, byte);
	} else if (byte == CAN || byte == SUB) {
		abandon(vt, vt->s.offset - 1);
	} else if (seq->spoiled) {
		return;
	} else if (byte == ENQ || vt->s.offset - seq->start > CLIPBOARD_LEN_MAX ||
	           (byte >= 0x80 && byte < 0xa0 && text.len && text.ptr[text.len - 1] == 0xc2)) {
		seq->spoiled = true; /* a C1 control would end the string in some terminals */
	} else if (text.len == STRING_MAX) {
		seq->spoiled = !field_strip(&text, "52;") || byte == '?' || byte > DEL;
	} else if (byte >= ' ' && byte != DEL) {
		buf_byte(&vt->string, byte);
	}
}

/* The offset is already past byte. */
static void step(struct vt *vt, uint8_t byte)
{
	switch (vt->sequence.state) {
	case PARSE_GROUND:
		step_ground(vt, byte);
		break;
	case PARSE_UTF8:
		step_utf8(vt, byte);
		break;
	case PARSE_STRING:
		step_string(vt, byte);
		break;
	case PARSE_STRING_ESCAPE:
		if (byte == '\\') {
			finish(vt, byte);
			break;
		}
		abandon(vt, vt->s.offset - 2);
		begin(vt, PARSE_ESCAPE, vt->s.offset - 2);
		step_sequence(vt, byte);
		break;
	default:
		step_sequence(vt, byte);
	}
}

enum {
	DIGITS_MAX = 4,
	PLAIN_PARAMETERS_MAX = 12,
	PLAIN_CSI_MAX = 2 + PLAIN_PARAMETERS_MAX * (DIGITS_MAX + 1)
};

/* Read the parameters of a short CSI without marker, colon or intermediate, of which PLAIN_CSI_MAX
 * bytes can be read. Returns where its final byte is, or NULL to leave the sequence to step. */
static inline const uint8_t *read_plain_csi(struct sequence *seq, const uint8_t *at)
{
	for (unsigned count = 0; count < PLAIN_PARAMETERS_MAX; at++) {
		unsigned value = 0, digit = *at - '0';

#pragma GCC unroll 4
		for (unsigned i = 0; i < DIGITS_MAX; i++) {
			if (digit > 9)
				break;
			value = value * 10 + digit;
			digit = *++at - '0';
		}
		seq->parameters[count++] = (uint16_t)value;
		if (digit != ';' - '0') {
			seq->count = (uint8_t)count;
			return digit - ('@' - '0') <= '~' - '@' ? at : NULL;
		}
	}
	return NULL;
}

/* Returns the first byte that needs step, or that the budget does not cover. origin is the offset
 * of address zero. */
static const uint8_t *feed_ground(struct vt *vt, const uint8_t *at, const uint8_t *end,
                                  uint64_t origin)
{
	struct sequence *seq = &vt->sequence;
	bool direct = text_is_direct(vt);

	seq->colons = seq->prefix = seq->intermediate = 0;
	while (at < end) {
		const uint8_t *final;

		if (*at >= ' ') {
			size_t len = direct && *at < DEL ? text_append(vt, at, end) : 0;

			if (len) {
				at += len;
				continue;
			}
			at += len = text_print(vt, at, end);
			if (!len || vt->budget <= 0)
				break;
		} else if (*at != ESC) {
			if (*at == '\r') {
				cursor_return(vt);
				at++;
				continue;
			}
			if (*at == ENQ)
				break;
			control_run(vt, *at++);
			if (vt->budget <= 0)
				break;
			direct = text_is_direct(vt);
		} else if (end - at >= PLAIN_CSI_MAX && !memcmp(at, "\033[0m", 4)) {
			pen_reset(&vt->s.cursor.pen);
			at += 4;
		} else if (end - at < PLAIN_CSI_MAX || at[1] != '[' ||
		           !(final = read_plain_csi(seq, at + 2))) {
			break;
		} else if (*final == 'm') {
			sgr_apply(&vt->s.cursor.pen, seq);
			at = final + 1;
		} else if (*final == 'H') {
			cursor_place(vt, parameter(vt, 1, 1) - 1, parameter(vt, 0, 1) - 1);
			at = final + 1;
		} else {
			vt->s.offset = origin + (uintptr_t) final + 1;
			if (!csi_run(vt, *final))
				withhold_range(vt, origin + (uintptr_t)at, vt->s.offset);
			at = final + 1;
			if (vt->budget <= 0)
				break;
			direct = text_is_direct(vt);
		}
	}
	return at;
}

/* Give up the bytes of a sequence that can no longer do anything, so that an endless one does not
 * hold the boundary back. An ESC in a string may yet start another sequence. */
static void release_spoiled(struct vt *vt)
{
	struct sequence *seq = &vt->sequence;
	uint64_t end = vt->s.offset - (seq->state == PARSE_STRING_ESCAPE);

	if (seq->state == PARSE_GROUND || !seq->spoiled)
		return;
	withhold(vt, seq->start, end);
	seq->start = end;
}

size_t vt_feed(struct vt *vt, struct bytes in, bool stop_at_frame_end, int64_t *budget)
{
	vt->budget = budget ? *budget : INT64_MAX;
	if (!in.len || vt->budget <= 0)
		return 0;
	/* The bytes themselves are paid for at the end, so that text needs no check. */
	const uint8_t *at = in.ptr, *end = at + MIN(in.len, (uint64_t)vt->budget);
	uint64_t origin = vt->s.offset - (uintptr_t)at;

	while (at < end && vt->budget > 0) {
		if (vt->sequence.state == PARSE_GROUND &&
		    ((at = feed_ground(vt, at, end, origin)) == end || vt->budget <= 0))
			break;
		uint32_t modes_before = vt->s.modes;
		vt->s.offset = origin + (uintptr_t)at + 1;
		spend(vt, STEP_WORK);
		step(vt, *at++);
		if (stop_at_frame_end && (modes_before & ~vt->s.modes & MODE_FRAME))
			break;
	}
	vt->s.offset = origin + (uintptr_t)at;
	release_spoiled(vt);
	if (budget)
		*budget = vt->budget - (at - in.ptr);
	return (size_t)(at - in.ptr);
}

void vt_skip(struct vt *vt, uint64_t n)
{
	withhold_range(vt, vt_boundary(vt), vt->s.offset);
	vt->sequence.state = PARSE_GROUND;
	vt->s.offset += n;
}

uint64_t vt_boundary(const struct vt *vt)
{
	return vt->sequence.state == PARSE_GROUND ? vt->s.offset : vt->sequence.start;
}
