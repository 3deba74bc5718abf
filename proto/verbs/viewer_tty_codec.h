/* viewer_tty_codec.h: pack and unpack the colours, features and termios of a viewer's terminal. */
#pragma once
#include <termios.h>

#include "proto/screen/viewer_tty_facts.h"
#include "proto/wire/pack.h"
#include "proto/wire/value.h"

void pack_facts(struct pack *p, const char *key, const struct facts *facts);
struct facts value_facts(value *map, const char *key);

void pack_termios(struct pack *p, const char *key, const struct termios *tty);
/* Changes only what the value states. */
void value_termios(value *map, const char *key, struct termios *tty);
