/* mask.h: text with its recognisable secrets blotted out. */
#pragma once

/* text is UTF-8. own_key, which may be empty, goes too. The caller frees. If the search fails, all
 * of it is masked. */
char *mask_secrets(const char *text, const char *own_key);
