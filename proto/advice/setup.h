/* setup.h: the config file as the brain needs it. */
#pragma once
#include "proto/advice/never.h"
#include "proto/config/config.h"

/* Fill *config, and return the never-send list. NULL if the brain cannot work, with the mend. It
 * waits for the disk. */
struct never *advice_setup(struct config *config, struct error *err);
