#include "clients/web/assets.h"

#include <event2/buffer.h>

#include "clients/web/http.h"
#include "proto/wire/value.h"

/* The document in the preview frame gets no origin, no network and no access to the page. */
#define PREVIEW_POLICY                                                                             \
	"sandbox allow-scripts; default-src 'none'; script-src 'unsafe-inline' data:; "            \
	"style-src 'unsafe-inline' data:; img-src data:; font-src data:; media-src data:; "        \
	"base-uri 'none'; form-action 'none'; frame-ancestors 'self'"

/* The archive from page/build.js: a MessagePack map from each path to {type, data, gzip?}. */
__asm__(".pushsection .rodata\npage_start: .incbin \"" PAGE_ARCHIVE "\"\npage_end:\n.popsection");
extern const char page_start[] __attribute__((visibility("hidden")));
extern const char page_end[] __attribute__((visibility("hidden")));

static value *page_archive(void)
{
	static msgpack_unpacked files;

	if (!files.zone)
		msgpack_unpack_next(&files, page_start, (uintptr_t)page_end - (uintptr_t)page_start,
		                    NULL);
	return &files.data;
}

bool assets_send(struct evhttp_request *request, const char *path, int status)
{
	value *file = value_get(page_archive(), path);
	if (!file)
		return false;
	const char *encodings = http_header(request, "Accept-Encoding");
	bool is_gzipped = encodings && strstr(encodings, "gzip") && value_get(file, "gzip");
	struct bytes data = value_bytes(file, is_gzipped ? "gzip" : "data");
	AUTO(freep) char *type = value_strdup(file, "type");

	if (is_gzipped)
		http_set_header(request, "Content-Encoding", "gzip");
	if (starts_with(path, "/assets/")) /* their names contain a hash of their content */
		http_set_header(request, "Cache-Control", "max-age=31536000, immutable");
	if (streq(path, "/preview.html")) {
		http_set_header(request, "Content-Security-Policy", PREVIEW_POLICY);
		/* Also blocks WebRTC and speculative connections, which no CSP covers. */
		http_set_header(request, "Connection-Allowlist", "()");
	}
	http_set_header(request, "Vary", "Accept-Encoding");
	evbuffer_add_reference(evhttp_request_get_output_buffer(request), data.ptr, data.len, NULL,
	                       NULL);
	http_send(request, status, type);
	return true;
}
