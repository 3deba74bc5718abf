/* roles.h: asks the three lenses in parallel, and then the arbiter. It decides nothing. */
#pragma once
#include "clients/committee/model.h"
#include "proto/advice/never_send.h"
#include "proto/wire/pack.h"
#include "proto/wire/value.h"

/* If the request has goal, screen and prompt, add the answers to the reply, as main.c describes.
 * This fails only for a screen that no model may see. */
int roles_ask(const struct provider *provider, struct never_send *list, value *request,
              struct pack *out, struct error *err);
