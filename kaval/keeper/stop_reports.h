/* stop_reports.h: tell the worker when a terminal's root process stops, which only its parent
 * learns. */
#pragma once

/* From now on, send KEEPER_STOPPED for each of our children that stops. */
void stop_reports_start(void);
