/* url.h: the parts of URLs. Each result is the caller's to free. */
#pragma once

/* Without its %XX escapes. NULL if the text is empty, is badly escaped, or holds %00. */
char *url_unescape(const char *text);
/* The path of file://HOST/PATH, whatever the host. NULL for anything else. */
char *url_file_path(const char *url);
