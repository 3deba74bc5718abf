/* summary.h: parts of a Record, formatted in a few words. Each result is printable text, which may
 * be empty, and is valid until the next call. */
#pragma once
#include "proto/wire/value.h"

const char *summary_terminal(value *record);     /* 3f2a9c10 [build] */
const char *summary_repository(value *record);   /* kolu·main */
const char *summary_pull_request(value *record); /* #12 open ✓ */
const char *summary_agent(value *record);        /* claude · working */
const char *summary_attention(value *record);
/* "3 files +10 -2"; "" if nothing has changed. */
const char *summary_changes(value *changes);
/* "1 Yes · 2 No". */
const char *summary_choices(value *dialog);
/* What a result's `waitsFor` means, after a dot; "" if it has none. */
const char *summary_obstacle(value *result);
/* The start of a text's first line. */
const char *summary_line(struct bytes text, size_t max_bytes);

/* Of a list of Records. */
size_t summary_count_parked(value *records);
