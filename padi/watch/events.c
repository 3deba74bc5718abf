#include "padi/watch/events.h"

#include "proto/base/base.h"

void events_start(const char *machine_folder UNUSED)
{
}

void events_stop(void)
{
}
