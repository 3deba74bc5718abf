/* work.h: what a worker does for each method that needs padi. The parameters have been checked. */
#pragma once
#include "clients/mcp/worker.h"

worker_fn work_call_tool, work_read_resource;
/* These two go on until they are ended. */
worker_fn work_subscribe, work_listen;
