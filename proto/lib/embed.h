/* embed.h: a file of the source tree as a string in the program. The object file needs a rule that
 * makes it depend on the file. */
#pragma once

#define EMBED(symbol, path)                                                                        \
	__asm__(".pushsection .rodata\n" #symbol ": .incbin \"" path "\"\n.byte 0\n.popsection");  \
	extern const char(symbol)[] __attribute__((visibility("hidden")))
