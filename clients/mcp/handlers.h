/* handlers.h: what a worker runs for each method that needs padi, with checked parameters. */
#pragma once
#include "clients/mcp/worker.h"

worker_fn handle_call_tool, handle_read_resource;
/* These two run until their worker is killed. */
worker_fn handle_subscribe, handle_listen;
