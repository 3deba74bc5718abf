#include "clients/web/subcommands.h"

#include <limits.h>
#include <qrencode.h>
#include <stdio.h>
#include <time.h>
#include <unistd.h>

#include "clients/common/argument_parser.h"
#include "clients/common/output.h"
#include "clients/web/auth_db.h"
#include "clients/web/listener.h"
#include "clients/web/totp.h"
#include "proto/lib/utf8.h"

enum { QUIET_ZONE = 4, ENROL_TRIES = 3 };

int subcommands_print_url(struct error *err)
{
	AUTO(freep) char *origin = auth_db_get("origin"), *token = auth_db_get("token");

	if (!origin || !token)
		return FAIL(err, ERR_NOT_RUNNING,
		            "there is no address yet: `kolu web` has never run");
	AUTO(freep) char *url = xasprintf("%s/?token=%s", origin, token);
	output_line(bytes_of(url));
	return 0;
}

static bool is_dark(const QRcode *qr, int x, int y)
{
	return x >= 0 && y >= 0 && x < qr->width && y < qr->width &&
	       qr->data[y * qr->width + x] & 1;
}

/* Prints two rows of the code on each line, in black on white whatever the terminal's colours. */
static void print_qr(const char *text)
{
	static const char *const BLOCKS[] = { " ", "▀", "▄", "█" };
	QRcode *qr = QRcode_encodeString8bit(text, 0, QR_ECLEVEL_L);
	AUTO(buf_free) struct buf out = { 0 };

	if (!qr)
		return;
	for (int y = -QUIET_ZONE; y < qr->width + QUIET_ZONE; y += 2) {
		buf_puts(&out, "\33[38;5;16;48;5;231m");
		for (int x = -QUIET_ZONE; x < qr->width + QUIET_ZONE; x++)
			buf_puts(&out, BLOCKS[is_dark(qr, x, y) + 2 * is_dark(qr, x, y + 1)]);
		buf_puts(&out, "\33[m\n");
	}
	QRcode_free(qr);
	output_write(buf_bytes(&out));
}

/* The old secret stays in use until the app has shown that it has the new one. */
static int enrol(const struct invocation *in, struct error *err)
{
	AUTO(freep) char *secret = totp_new_secret();
	char host[HOST_NAME_MAX + 1] = "", code[64];

	gethostname(host, sizeof host - 1);
	AUTO(freep)
	char *uri = xasprintf("otpauth://totp/kolu:%s?secret=%s&issuer=kolu", host, secret);
	if (isatty(STDOUT_FILENO))
		print_qr(uri);
	output_line(bytes_of(uri));
	for (int i = 0; i < ENROL_TRIES; i++) {
		fputs("Scan that with an authenticator app, and type the code that it shows: ",
		      stderr);
		if (!fgets(code, sizeof code, stdin))
			break;
		if (totp_enrol(secret, code, err) == 0) {
			output_trailer(in, "enrolled; the app's next code logs in");
			return 0;
		}
		output_complaint("%s", err->message);
	}
	return FAIL(err, ERR_WRONG_CODE, "nothing was changed");
}

static void print_login(value *login)
{
	AUTO(freep) char *id = value_strdup(login, "id"), *address = value_strdup(login, "address");
	AUTO(freep) char *browser = value_strdup(login, "browser");
	AUTO(buf_free) struct buf line = { 0 };
	time_t created = value_int(login, "createdAt", 0) / 1000;
	char when[32] = "";

	strftime(when, sizeof when, "%F %R", localtime(&created));
	AUTO(freep) char *row = xasprintf("%s  %s  %-15s  %s", id, when, address, browser);
	utf8_printable(&line, bytes_of(row));
	output_line(buf_bytes(&line));
}

static int list_logins(const struct invocation *in)
{
	AUTO(msgpack_unpacked_destroy) msgpack_unpacked map = { 0 };
	AUTO(pack_free) struct pack out = { 0 };

	pack_list(&out, "logins");
	auth_db_describe_logins(&out);
	value *logins = value_get(value_unpack(pack_finish(&out), &map), "logins");

	if (flag_value(in, "json")) {
		output_json(logins);
		return 0;
	}
	output_line(bytes_of(value_count(logins)
	                             ? "LOGIN     SINCE             FROM             BROWSER"
	                             : "no logins."));
	for (size_t i = 0; i < value_count(logins); i++)
		print_login(value_at(logins, i));
	return 0;
}

static int revoke_logins(const struct invocation *in, const char *id, struct error *err)
{
	int count = auth_db_revoke(id, err);

	if (count < 0)
		return -1;
	if (id && !count)
		return FAIL(err, ERR_USAGE, "there is no login '%.80s'; see `kolu web logins`", id);
	output_trailer(in, "revoked %d login%s%s", count, count == 1 ? "" : "s",
	               id ? "" : "; `kolu web url` prints the new address");
	return 0;
}

int subcommands_run(const struct invocation *in, struct error *err)
{
	const char *action = in->words.items[0], *id = in->words.items[1];
	bool all = flag_value(in, "all");

	if (streq(action, "revoke") && !id == all)
		return revoke_logins(in, id, err);
	if (streq(action, "url") && !id && !all)
		return listener_check_remembered(err) < 0 ? -1 : subcommands_print_url(err);
	if ((streq(action, "enrol") || streq(action, "enroll")) && !id && !all)
		return enrol(in, err);
	if (streq(action, "logins") && !id && !all)
		return list_logins(in);
	return FAIL(err, ERR_USAGE,
	            "usage: kolu web [url | enrol | logins | revoke LOGIN | revoke --all]");
}
