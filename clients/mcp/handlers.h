/* handlers.h: what a task's process runs for each method, once its parameters are checked. */
#pragma once
#include "clients/mcp/task_process.h"

task_process_fn handle_call_tool, handle_read_resource;
/* These two run until their process is killed. */
task_process_fn handle_subscribe, handle_listen;
