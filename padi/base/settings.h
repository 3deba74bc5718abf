/* settings.h: the config file as padi last read it. It is read off the event loop, and only
 * when asked, so an edit needs no restart, and no inotify watch. Its problems are logged. */
#pragma once
#include "proto/config/config.h"
#include "proto/lib/loop.h"

/* Read the file anew, then run done on the loop, never from inside this call. If the file cannot be
 * read, or not within two seconds, done runs with the settings as they were. */
void settings_refresh(loop_fn *done, void *context);
/* Whether the file was last read whole, and without a mistake. */
bool settings_are_sound(void);
/* Gives the default until the file has been read. Valid until the event loop's next turn. */
const struct config_value *settings_get(enum config_key key);
