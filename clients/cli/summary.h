/* summary.h: parts of a Record, formatted in a few words. Each result is printable text, which may
 * be empty, and is valid until the next call. */
#pragma once
#include "proto/wire/value.h"

const char *summary_terminal(value *record);     /* 3f2a9c10 [build] */
const char *summary_repository(value *record);   /* kolu·main */
const char *summary_pull_request(value *record); /* #12 open ✓ */
const char *summary_agent(value *record);        /* claude · working */
