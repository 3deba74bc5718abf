/* brain_config.h: loads the config file and checks that the brain can work with it. */
#pragma once
#include "proto/advice/never_send.h"
#include "proto/config/config.h"

/* Fill *config, and return the never-send list that it names. The caller frees both. On failure,
 * returns NULL, and *err says what to correct. This blocks on the disk. */
struct never_send *brain_config_load(struct config *config, struct error *err);
