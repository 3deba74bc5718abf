#include "test/support/vt_stream.h"

#include "test/unit/unit.h"

/* Each list is of pieces between bars. In a piece, % is a small number and & one below 256. */
static const char text[] =
        "a|word|two words| |   |a run of text that is longer than a block|0|#|lqqk|\r\n|\r\n|"
        "é|e\u0301|日本語|한|\u1112\u1161\u11ab|कि|😀|❤|❤\ufe0f|1\ufe0f\u20e3|"
        "👍🏽|"
        "🇯🇵|"
        "🇯|"
        "👩\u200d💻|\u200d|\u0301|\ufe0f|🏽|👩🏽\u200d❤\ufe0f\u200d💋\u200d👨🏿|"
        "│─|"
        "\033[m|\033[0m|\033[1;3%m|\033[4:3;58:5:&m|\033[38;5;&m|\033[38;2;&;&;&m|\033[9%m|"
        "\033]8;;http://x/%\033\\|\033]8;id=%;file:///é\a|\033]8;;\a";

static const char sequences[] =
        "\r|\n|\b|\t|\a|\v|\016|\017|\0337|\0338|\033D|\033E|\033H|\033M|\033N|\033O|\033n|\033o|"
        "\033=|\033>|\033l|\033m|\033(0|\033(B|\033(B|\033)0|\033*A|\033+0|\033[%A|\033[%B|\033[%C|"
        "\033[%D|\033[%E|\033[%F|\033[%G|\033[%;%H|\033[%;%H|\033[%;99H|\033[%I|\033[%Z|\033[%d|"
        "\033[%@|\033[%P|\033[%L|\033[%M|\033[%S|\033[%T|\033[%X|\033[%b|\033[J|\033[1J|\033[%J|"
        "\033[K|\033[1K|\033[2K|\033[?%J|\033[?%K|\033[%\"q|\033[% @|\033[% A|\033[%'}|\033[%'~|"
        "\033[%g|\033[%;%r|\033[r|\033[%;%s|\033[s|\033[u|\033[?69h|\033[?69l|\033[4h|\033[4l|"
        "\033[20h|\033[20l|\033[?%h|\033[?%l|\033[?7h|\033[?25l|\033[?45h|\033[?47h|\033[?1047l|"
        "\033[?1048h|\033[?1048l|\033[?1049h|\033[?1049l|\033[?100%h|\033[?100%l|\033[?100%s|"
        "\033[?100%r|\033[?7;25s|\033[?7;25r|\033[?2004;2048;1006h|\033[?2026h|\033[?2026l|"
        "\033[>%u|\033[<%u|\033[=%;%u|\033[>4;%m|\033[% q|\033[%m|\033[2%m|\033[4%m|\033[53m|"
        "\033[48:2::&:&:&m|\033[22t|\033[23t|\033]2;title %\a|\033]7;file:///%\033\\|\033]133;A\a|"
        "\033]633;E;ls\a|\033]7501;state=working:id=%\a|\033]4;&;#123456\a|\033]11;rgb:1/2/3\a|"
        "\033]104\a|\033]52;c;aGk=\a";

static const char queries[] =
        "\033[c|\033[>c|\033Z|\033[6n|\033[?996n|\033[?u|\033[>q|\033[?100%$p|\033[1%t|\005|"
        "\033]4;&;?\a|\033]10;?\033\\|\033]52;c;?\a|\033]7501;?\a|\033P$qm\033\\|\033P+q544e\033\\|"
        "\033_Ga=q;AAAA\033\\|\033]7577;pid=%\a|\302\233c";

static const char resets[] = "\033c|\033[!p|\033#8";

static void add_piece(uint64_t *seed, const char *list, struct buf *out)
{
	uint32_t count = 1;

	for (const char *at = list; *at; at++)
		count += *at == '|';
	for (uint32_t skip = random_below(seed, count); skip; list++)
		skip -= *list == '|';
	for (; *list && *list != '|'; list++) {
		if (*list == '%' || *list == '&')
			buf_printf(out, "%u", random_below(seed, *list == '%' ? 10 : 256));
		else
			buf_byte(out, (uint8_t)*list);
	}
}

static void damage(uint64_t *seed, struct buf *out, size_t start)
{
	static const char strays[] = "\n\r\b\005\030\033\177\200\233\302\342\377;:?[]0 ";
	size_t at = start + random_below(seed, (uint32_t)(out->len - start));

	if (random_below(seed, 2)) {
		out->len = at;
		return;
	}
	buf_byte(out, 0);
	memmove(out->ptr + at + 1, out->ptr + at, out->len - 1 - at);
	out->ptr[at] = (uint8_t)strays[random_below(seed, sizeof strays)];
}

void stream_random(uint64_t *seed, enum stream_kind kind, unsigned pieces, struct buf *out)
{
	while (pieces--) {
		uint32_t pick = kind == STREAM_TEXT ? 0 : random_below(seed, 200);
		size_t start = out->len;

		add_piece(seed,
		          pick < 100   ? text
		          : pick < 185 ? sequences
		          : pick < 199 ? queries
		                       : resets,
		          out);
		if (kind == STREAM_BROKEN && !random_below(seed, 5))
			damage(seed, out, start);
	}
}
