/* ssh_error.h: turn the stderr of a failed ssh into an error with the cause and the remedy. */
#pragma once
#include "proto/lib/error.h"

/* Sets ERR_HOST_UNKNOWN, ERR_HOST_DOWN, ERR_HOST_KEY (not known yet), ERR_HOST_KEY_CHANGED,
 * ERR_HOST_LOGIN or ERR_HOST_UNFIT, and returns -1. output may include text from the host. status
 * is that of ssh, or -1 if it was killed for taking too long. */
int ssh_error_diagnose(const char *host, struct bytes output, int status, struct error *err);
