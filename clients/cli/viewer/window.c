#include "clients/cli/viewer/window.h"

#include <errno.h>
#include <fcntl.h>
#include <poll.h>
#include <sys/ioctl.h>
#include <sys/signalfd.h>
#include <unistd.h>

#include "proto/lib/clock.h"
#include "proto/lib/fd.h"

enum {
	TYPED_MAX = 256 * KIB, /* beyond this, a paste waits in the terminal */
	RESIZE_QUIET_MS = 30,
	PROBE_RECENT_MS = 3000,
	BLOCKED_MS = 2000,   /* after that we exit without finishing our output */
	LATE_REPLY_MS = 500, /* wait at exit, or the user's shell gets a probe's reply */
	MODE_THEME_REPORTS = 2031,
};

static void read_size(struct window *w)
{
	struct winsize size = { 0 };

	ioctl(STDOUT_FILENO, TIOCGWINSZ, &size);
	w->cols = size.ws_col ? size.ws_col : 80;
	w->rows = size.ws_row ? size.ws_row : 24;
}

static int make_raw(const struct window *w)
{
	struct termios raw = w->saved_termios;

	cfmakeraw(&raw);
	return tcsetattr(STDIN_FILENO, TCSANOW, &raw);
}

bool window_is_behind(const struct window *w)
{
	return w->unwritten.len > 0;
}

static void write_some(struct window *w)
{
	if (!window_is_behind(w))
		return;
	ssize_t n = write(w->out, w->unwritten.ptr + w->written, w->unwritten.len - w->written);

	if (n < 0 && errno != EAGAIN && errno != EINTR) {
		w->ended_by = SIGHUP;
		w->written = w->unwritten.len;
	}
	w->written += (size_t)MAX(n, 0);
	if (w->written == w->unwritten.len)
		w->written = w->unwritten.len = 0;
}

/* Our own sequences go only between the program's. */
static void add_own_sequences(struct window *w)
{
	if (!modes_at_boundary(&w->modes))
		return;
	if (w->modes.theme_reports_cleared)
		buf_printf(&w->unwritten, "\33[?%dh", MODE_THEME_REPORTS);
	if (w->wants_probe) {
		probe_ask(&w->keyboard.probe, !w->probed_ms, &w->unwritten);
		w->probed_ms = clock_now_ms();
	}
	w->modes.theme_reports_cleared = w->wants_probe = false;
}

int window_open(struct window *w, struct error *err)
{
	static const int WATCHED[] = { SIGWINCH, SIGCONT, SIGHUP,  SIGINT, SIGTERM,
		                       SIGQUIT,  SIGUSR1, SIGUSR2, SIGALRM };
	sigset_t watched;

	*w = (struct window){ .wants_probe = true };
	if (tcgetattr(STDIN_FILENO, &w->saved_termios) < 0 || make_raw(w) < 0)
		return FAIL_SYSTEM(err, "cannot take over this terminal");
	sigemptyset(&watched);
	for (size_t i = 0; i < COUNT(WATCHED); i++)
		sigaddset(&watched, WATCHED[i]);
	sigprocmask(SIG_BLOCK, &watched, &w->saved_mask);
	w->signals = signalfd(-1, &watched, SFD_CLOEXEC | SFD_NONBLOCK);
	w->out = open("/proc/self/fd/1", O_WRONLY | O_NOCTTY | O_NONBLOCK | O_CLOEXEC);
	if (w->out < 0)
		w->out = fcntl(STDOUT_FILENO, F_DUPFD_CLOEXEC, 0);
	read_size(w);
	add_own_sequences(w);
	write_some(w);
	return 0;
}

static void add_tracked(struct window *w, struct bytes data)
{
	buf_add(&w->unwritten, data.ptr, data.len);
	modes_track(&w->modes, data);
}

/* Row by row, as some terminals move a screen that is cleared at once into their scrollback. */
static void erase_screen(struct window *w)
{
	for (unsigned row = w->rows; row > 0; row--)
		buf_printf(&w->unwritten, "\33[%uH\33[2K", row);
}

void window_show(struct window *w, struct bytes data, enum output_kind kind)
{
	if (!w->is_initialized) {
		buf_puts(&w->unwritten, "\33[22;0t");
		w->is_initialized = w->modes.theme_reports_cleared = true;
	} else if (kind != SHOW_MORE) {
		modes_undo(&w->modes, w->cols, &w->unwritten);
	}
	add_own_sequences(w);
	/* A second repaint replaces what is stale; the first one scrolls the user's screen away. */
	if (kind == SHOW_REPAINT && w->shows_terminal)
		erase_screen(w);
	if (kind == SHOW_CLIPPED)
		add_tracked(w, bytes_of("\33[?1049h"));
	else if (kind == SHOW_REPAINT || !w->modes.alternate)
		w->shows_terminal = true;
	add_tracked(w, data);
	add_own_sequences(w);
	write_some(w);
}

void window_note(struct window *w, const char *text)
{
	int len = (int)MIN(strlen(text), w->cols - 1);

	if (modes_at_boundary(&w->modes) || w->modes.in_character)
		buf_printf(&w->unwritten, "\0337\33[%u;%uH\33[0;7m%.*s\33[m\0338", w->rows,
		           w->cols - (unsigned)len, len, text);
}

void window_interrupt(struct window *w, const char *text)
{
	if (!modes_at_boundary(&w->modes))
		add_tracked(w, bytes_of("\30"));
	add_tracked(w, bytes_of("\33[?2026l"));
	window_note(w, text);
	write_some(w);
}

static void read_signal(struct window *w)
{
	struct signalfd_siginfo info;

	if (read(w->signals, &info, sizeof info) != sizeof info)
		return;
	if (info.ssi_signo == SIGCONT)
		make_raw(w); /* the user's shell had the terminal meanwhile */
	if (info.ssi_signo != SIGCONT && info.ssi_signo != SIGWINCH) {
		w->ended_by = (int)info.ssi_signo;
		return;
	}
	read_size(w);
	w->resize_due_ms = clock_now_ms() + RESIZE_QUIET_MS;
}

static void read_keys(struct window *w)
{
	struct keyboard *k = &w->keyboard;
	unsigned unanswered = k->probe.unanswered;
	size_t had_report = k->theme_report.len;
	uint8_t data[16 * KIB];
	ssize_t n = read(STDIN_FILENO, data, sizeof data);

	if (n <= 0) {
		if (n == 0 || (errno != EAGAIN && errno != EINTR))
			w->ended_by = SIGHUP;
		return;
	}
	keyboard_feed(k, (struct bytes){ data, (size_t)n }, &w->typed);
	int timeout_ms = keyboard_timeout_ms(k, clock_now_ms() - w->probed_ms < PROBE_RECENT_MS);
	w->flush_due_ms = timeout_ms < 0 ? 0 : clock_now_ms() + timeout_ms;

	/* Pass a theme report on only after the new probe, when kaval knows the new colours. */
	w->wants_probe |= k->theme_report.len && !had_report;
	w->has_new_probe_result |= k->probe.unanswered < unanswered;
	if (w->has_new_probe_result && !k->probe.unanswered && !w->wants_probe) {
		if (modes_is_set(&w->modes, MODE_THEME_REPORTS))
			buf_add(&w->typed, k->theme_report.ptr, k->theme_report.len);
		k->theme_report.len = 0;
	}
	add_own_sequences(w);
}

short window_wait(struct window *w, int other, short events, int64_t deadline_ms)
{
	struct pollfd polled[] = {
		{ other, events, 0 },
		{ STDIN_FILENO, w->typed.len < TYPED_MAX ? POLLIN : 0, 0 },
		{ w->signals, POLLIN, 0 },
		{ window_is_behind(w) ? w->out : -1, POLLOUT, 0 },
	};

	if (w->flush_due_ms)
		deadline_ms = MIN(deadline_ms, w->flush_due_ms);
	poll(polled, COUNT(polled), deadline_ms == INT64_MAX ? -1 : clock_left_ms(deadline_ms));
	if (polled[1].revents)
		read_keys(w);
	if (polled[2].revents)
		read_signal(w);
	if (w->flush_due_ms && clock_now_ms() >= w->flush_due_ms) {
		keyboard_flush(&w->keyboard, &w->typed);
		w->flush_due_ms = 0;
	}
	write_some(w);
	return polled[0].revents;
}

void window_restore(struct window *w, const char *message)
{
	modes_undo(&w->modes, w->cols, &w->unwritten);
	if (w->is_initialized)
		buf_printf(&w->unwritten, "\33[?%dl\33[23;0t", MODE_THEME_REPORTS);
	w->is_initialized = w->modes.theme_reports_cleared = w->wants_probe = false;
	if (message)
		buf_puts(&w->unwritten, message);
}

void window_close(struct window *w)
{
	window_restore(w, NULL);
	/* A slow terminal gets all of the output, unless a signal has ended the window. */
	while (window_is_behind(w) &&
	       (!w->ended_by || fd_await(w->out, POLLOUT, clock_now_ms() + BLOCKED_MS) == 0))
		window_wait(w, -1, 0, INT64_MAX);
	while (w->keyboard.probe.unanswered && w->ended_by != SIGHUP &&
	       clock_now_ms() < w->probed_ms + LATE_REPLY_MS)
		window_wait(w, -1, 0, w->probed_ms + LATE_REPLY_MS);

	tcsetattr(STDIN_FILENO, TCSANOW, &w->saved_termios);
	closep(&w->out);
	closep(&w->signals);
	sigprocmask(SIG_SETMASK, &w->saved_mask, NULL);
	keyboard_free(&w->keyboard);
	buf_free(&w->unwritten);
	buf_free(&w->typed);
}
