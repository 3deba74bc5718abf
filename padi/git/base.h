/* git/base.h: the commit that a checkout's files are compared with. Every call blocks. */
#pragma once
#include "padi/git/repository.h"
#include "proto/wire/value.h"

/* Zero-initialised is none. */
struct base {
	char *ref, *commit;
};

void base_free(struct base *b);
/* Returns whether the mode in args is branch, or -1 if it is neither that nor local. */
int base_mode(value *args, struct error *err);
/* Where HEAD left the primary remote's default branch, as last fetched, or without one a local main
 * or master. */
struct base base_of_branch(const struct child_request *how);
/* HEAD, or the empty tree before the first commit. */
struct base base_of_checkout(const struct child_request *how);
