#include "padi/base/state_root.h"

struct root state_root;
