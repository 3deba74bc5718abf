/* setup/tell.h: a line of what `kolu setup` has done or found, on stdout. */
#pragma once
#include "proto/lib/base.h"

void tell(const char *format, ...) PRINTF(1, 2);
