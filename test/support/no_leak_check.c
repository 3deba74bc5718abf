/* Linked into the sanitized `kolu`. It lives for milliseconds, and the tests start it tens of
 * thousands of times, so a search for leaks at each exit would be most of their time. */

/* NOLINTBEGIN(bugprone-reserved-identifier,cert-dcl37-c,cert-dcl51-cpp) */
const char *__asan_default_options(void);
const char *__asan_default_options(void)
{
	return "detect_leaks=0";
}
/* NOLINTEND(bugprone-reserved-identifier,cert-dcl37-c,cert-dcl51-cpp) */
