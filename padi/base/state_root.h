/* state_root.h: the state root that this padi serves. main.c opens it before any other module runs.
 * Its `machine` folder never changes after that, so any thread may read it. */
#pragma once
#include "proto/endpoint/root.h"

extern struct root state_root;
