/* edit.h: change a terminal's name, its pin and the fields of user interfaces.
 *
 * Each change is made in memory at once, and then saved. If the save fails, the change is undone
 * before done runs. A call that returns -1 has changed nothing, and done does not run. */
#pragma once
#include "padi/base/job.h"
#include "padi/terminal/terminal.h"

int edit_rename(struct terminal *t, const char *name, job_done *done, void *context,
                struct error *err);
void edit_pin(struct terminal *t, bool pinned, job_done *done, void *context);
/* args are those of the verb that sets the fields of user interfaces. */
int edit_interface(struct terminal *t, value *args, job_done *done, void *context,
                   struct error *err);

/* Whether t, which may be NULL, can have the name. The name can be taken from an unpinned terminal
 * that has exited, or with over_parked from one that is parked. */
int edit_check_name(const char *name, const struct terminal *t, bool over_parked,
                    struct error *err);
/* Give t the name, which may be NULL, and take it from any other holder. The caller saves t. */
void edit_take_name(struct terminal *t, const char *name);
