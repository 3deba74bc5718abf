/* build.h: what this program was built from. The makefile writes the definitions. */
#pragma once

extern const char build_version[];
extern const char build_id[]; /* a hash of the sources */
