/* Print the class (unicode_class.h) of every code point.
 *
 *   unicode_gen c      a two-level table for the emulator
 *   unicode_gen json   {"unicode": VERSION, "ranges": [[first code point, class], ...]} */
#include <stdbool.h>
#include <stdint.h>
#include <stdio.h>
#include <string.h>
#include <utf8proc.h>

#include "kaval/vt/unicode_class.h"

static bool within(int code, int first, int last)
{
	return code >= first && code <= last;
}

static unsigned width_of(int code, const utf8proc_property_t *property)
{
	/* Where Unicode keeps room for ideographs and emoji, so newer ones get two columns. */
	if (property->category == UTF8PROC_CATEGORY_CN)
		return within(code, 0x20000, 0x3fffd) || within(code, 0x1fa70, 0x1faff) ? 2 : 1;
	/* Programs lay these out with glibc's wcwidth, which gives them a column. */
	if (property->category == UTF8PROC_CATEGORY_MC ||
	    (property->category == UTF8PROC_CATEGORY_CF &&
	     property->boundclass == UTF8PROC_BOUNDCLASS_PREPEND))
		return 1;
	/* The vowel and final consonant of a decomposed Hangul syllable. */
	if (property->boundclass == UTF8PROC_BOUNDCLASS_V ||
	    property->boundclass == UTF8PROC_BOUNDCLASS_T)
		return 0;
	return (unsigned)utf8proc_charwidth(code);
}

static uint8_t class_of(int code)
{
	const utf8proc_property_t *property = utf8proc_get_property(code);

	if (property->boundclass == UTF8PROC_BOUNDCLASS_REGIONAL_INDICATOR)
		return UNICODE_REGIONAL | 1;
	if (code == UNICODE_VS16)
		return UNICODE_EMOJI_STYLE;
	if (within(code, 0x1f3fb, 0x1f3ff))
		return UNICODE_MODIFIER | 2;
	if (code == '#' || code == '*' || within(code, '0', '9'))
		return UNICODE_KEYCAP | 1;
	bool pictograph = property->boundclass == UTF8PROC_BOUNDCLASS_EXTENDED_PICTOGRAPHIC ||
	                  within(code, 0x1fa70, 0x1faff);
	return width_of(code, property) | (pictograph ? UNICODE_PICTOGRAPH : 0);
}

static void print_array(const char *name, const uint8_t *values, size_t count)
{
	printf("const uint8_t %s[%zu] = {", name, count);
	for (size_t i = 0; i < count; i++)
		printf("%s%u,", i % 32 ? "" : "\n", values[i]);
	puts("\n};");
}

static int print_c(const uint8_t *classes)
{
	static uint8_t block_of[UNICODE_END / UNICODE_BLOCK], blocks[256 * UNICODE_BLOCK];
	size_t count = 0;

	for (size_t i = 0; i < sizeof block_of; i++) {
		const uint8_t *block = classes + i * UNICODE_BLOCK;
		size_t same = 0;

		while (same < count &&
		       memcmp(blocks + same * UNICODE_BLOCK, block, UNICODE_BLOCK) != 0)
			same++;
		if (same > UINT8_MAX) {
			fputs("unicode_gen: too many distinct blocks for a byte to number\n",
			      stderr);
			return 1;
		}
		if (same == count)
			memcpy(blocks + count++ * UNICODE_BLOCK, block, UNICODE_BLOCK);
		block_of[i] = (uint8_t)same;
	}
	printf("/* Generated from Unicode %s. */\n", utf8proc_unicode_version());
	print_array("unicode_block_of", block_of, sizeof block_of);
	print_array("unicode_blocks", blocks, count * UNICODE_BLOCK);
	return 0;
}

static int print_json(const uint8_t *classes)
{
	printf("{\"unicode\": \"%s\", \"ranges\": [", utf8proc_unicode_version());
	for (int code = 0; code < UNICODE_END; code++)
		if (!code || classes[code] != classes[code - 1])
			printf("%s[%d,%u]", code ? "," : "", code, classes[code]);
	puts("]}");
	return 0;
}

int main(int argc, char **argv)
{
	static uint8_t classes[UNICODE_END];

	for (int code = 0; code < UNICODE_END; code++)
		classes[code] = class_of(code);
	if (argc == 2 && strcmp(argv[1], "c") == 0)
		return print_c(classes) || fflush(stdout);
	if (argc == 2 && strcmp(argv[1], "json") == 0)
		return print_json(classes) || fflush(stdout);
	fputs("usage: unicode_gen c|json\n", stderr);
	return 2;
}
