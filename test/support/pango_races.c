/* Linked into kolu-screenshot under ThreadSanitizer. It starts no thread itself, and pango's take
 * GLib's locks, which the sanitizer cannot see. */

/* NOLINTBEGIN(bugprone-reserved-identifier,cert-dcl37-c,cert-dcl51-cpp) */
const char *__tsan_default_suppressions(void);
const char *__tsan_default_suppressions(void)
{
	return "race:libfontconfig.so\nrace:libglib-2.0.so\nrace:libpango\n";
}
/* NOLINTEND(bugprone-reserved-identifier,cert-dcl37-c,cert-dcl51-cpp) */
