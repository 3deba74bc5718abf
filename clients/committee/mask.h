/* mask.h: replaces the recognisable secrets in a text before it leaves the machine. */
#pragma once

/* text is UTF-8. own_key, which may be empty, is masked too. If the search fails, the whole text is
 * masked. The caller frees the result. */
char *mask_secrets(const char *text, const char *own_key);
