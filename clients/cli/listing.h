/* listing.h: `kolu ls` as people see it: a tree that is fitted to the terminal's width. */
#pragma once
#include "proto/wire/value.h"

/* terminals is a list of Records. */
void listing_print(value *terminals);
/* Print a host's name as the heading of what follows. */
void listing_print_host(const char *name);
