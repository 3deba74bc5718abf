/* values.h: the text of a setting, read as one of the types of config.h. */
#pragma once
#include "proto/config/config.h"

/* Fills the zeroed *out and returns NULL, or returns a description of the valid values. */
const char *config_value_parse(enum config_type type, const char *text, struct config_value *out);
void config_value_free(enum config_type type, struct config_value *value);
