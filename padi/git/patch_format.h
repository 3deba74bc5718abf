/* patch_format.h: have git write the patch for files whose content is in memory. They go into a
 * scratch repository in the view's folder, where no setting or attribute of anyone's applies. */
#pragma once
#include "padi/git/patch_files.h"

enum { PATCH_MAX = 32 * MIB };

/* Fill the patch and the files of *out from the included files. A rename is a deletion and an
 * addition. It blocks. Fails as in git_run.h, and then leaves *out alone. */
int patch_format(struct safe_view *view, const struct patch_files *files, struct tree_diff *out,
                 struct error *err);
