#include "clients/cli/viewer/window.h"

#include <errno.h>
#include <fcntl.h>
#include <sys/ioctl.h>
#include <sys/signalfd.h>
#include <unistd.h>

#include "clients/cli/viewer/notification.h"
#include "proto/lib/clock.h"
#include "proto/lib/fd.h"
#include "proto/lib/utf8.h"

enum {
	TYPED_MAX = 256 * KIB,
	RESIZE_QUIET_MS = 30,
	PROBE_MS = 150, /* to wait for the probe; later replies are still used */
	PROBE_RECENT_MS = 3000,
	BLOCKED_MS = 2000,   /* after that we exit without finishing our output */
	LATE_REPLY_MS = 500, /* wait at exit, or the user's shell gets a probe's reply */
	INSERTED_MAX = 64 * KIB,
};

static void read_size(struct window *w)
{
	struct winsize size = { 0 };

	ioctl(STDOUT_FILENO, TIOCGWINSZ, &size);
	w->cols = size.ws_col ? size.ws_col : 80;
	if (w->shows_terminal && size.ws_row > w->rows)
		w->pulled_rows += size.ws_row - w->rows;
	w->rows = size.ws_row ? size.ws_row : 24;
}

static int make_raw(struct window *w)
{
	struct termios raw = w->saved_termios;

	cfmakeraw(&raw);
	w->is_raw = true;
	return tcsetattr(STDIN_FILENO, TCSANOW, &raw);
}

bool window_is_behind(const struct window *w)
{
	return w->unwritten.len > 0;
}

void window_flush(struct window *w)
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

static void add_own_modes(struct window *w, unsigned which, char final)
{
	for (unsigned i = 0; i < OWN_MODES; i++)
		if (which & 1U << i)
			buf_printf(&w->unwritten, "\33[?%u%c", own_mode_numbers[i], final);
}

/* Our own sequences go only between the program's. */
static void add_own_sequences(struct window *w)
{
	if (!modes_at_boundary(&w->modes))
		return;
	add_own_modes(w, w->own_modes & w->modes.own_cleared, 'h');
	buf_add(&w->unwritten, w->inserted.ptr, w->inserted.len);
	w->modes.own_cleared = w->inserted.len = 0;
}

static void probe(struct window *w, bool with_cursor)
{
	probe_ask(&w->keyboard.probe, with_cursor, &w->inserted);
	w->probed_ms = clock_now_ms();
	add_own_sequences(w);
}

void window_ping(struct window *w)
{
	probe_ask_briefly(&w->keyboard.probe, true, &w->inserted);
	w->probed_ms = clock_now_ms();
	add_own_sequences(w);
}

void window_set_reads_keys(struct window *w, bool reads_keys)
{
	bool was_marked = w->own_modes & OWN_PASTE;

	w->keyboard.needs_whole_keys = reads_keys;
	w->own_modes = reads_keys ? w->own_modes | OWN_PASTE : w->own_modes & ~OWN_PASTE;
	if (reads_keys && !was_marked)
		w->modes.own_cleared |= OWN_PASTE;
	if (!reads_keys && was_marked && !modes_is_set(&w->modes, MODE_NUMBER_PASTE))
		buf_printf(&w->inserted, "\33[?%dl", MODE_NUMBER_PASTE);
	add_own_sequences(w);
}

/* The modes come first, so an answer shows that a kolu terminal has taken note of them. */
static void begin(struct window *w)
{
	w->own_modes = w->modes.own_cleared = OWN_THEME_REPORTS | OWN_VIEWER;
	window_set_reads_keys(w, w->keyboard.needs_whole_keys);
	read_size(w);
	probe(w, true);
	window_flush(w);
}

int window_open(struct window *w, bool reads_keys, struct error *err)
{
	static const int WATCHED[] = { SIGWINCH, SIGCONT, SIGHUP,  SIGINT, SIGTERM,
		                       SIGQUIT,  SIGUSR1, SIGUSR2, SIGALRM };
	sigset_t watched;

	*w = (struct window){ .keyboard.needs_whole_keys = reads_keys };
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
	begin(w);
	return 0;
}

void window_write(struct window *w, struct bytes data)
{
	buf_add(&w->unwritten, data.ptr, data.len);
	modes_track(&w->modes, data);
	add_own_sequences(w);
}

void window_undo_modes(struct window *w)
{
	modes_undo(&w->modes, w->cols, &w->unwritten);
	add_own_sequences(w);
}

void window_save_title(struct window *w)
{
	if (!w->has_saved_title)
		buf_puts(&w->inserted, "\33[22;0t");
	w->has_saved_title = true;
	add_own_sequences(w);
}

void window_set_title(struct window *w, const char *title)
{
	window_save_title(w);
	buf_puts(&w->inserted, "\33]2;");
	utf8_printable(&w->inserted, bytes_of(title));
	buf_puts(&w->inserted, "\33\\");
	add_own_sequences(w);
}

void window_notify(struct window *w, const char *title, const char *body)
{
	if (w->inserted.len + w->unwritten.len < INSERTED_MAX || !w->inserted.len)
		notification_format(w->keyboard.probe.name, title, body, &w->inserted);
	add_own_sequences(w);
}

/* Returns the signal, or 0 if none is pending. */
static int read_signal(struct window *w)
{
	struct signalfd_siginfo info;

	if (read(w->signals, &info, sizeof info) != sizeof info)
		return 0;
	if (info.ssi_signo == SIGCONT && w->is_raw)
		make_raw(w); /* the user's shell had the terminal meanwhile */
	if (info.ssi_signo == SIGCONT || info.ssi_signo == SIGWINCH) {
		read_size(w);
		w->resize_due_ms = clock_now_ms() + RESIZE_QUIET_MS;
	} else {
		w->ended_by = (int)info.ssi_signo;
	}
	return (int)info.ssi_signo;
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
	w->has_new_probe_result |= k->probe.unanswered < unanswered;
	if (k->theme_report.len && !had_report)
		probe(w, false);
	if (!k->probe.unanswered) {
		if (modes_is_set(&w->modes, MODE_NUMBER_THEME_REPORTS))
			buf_add(&w->typed, k->theme_report.ptr, k->theme_report.len);
		k->theme_report.len = 0;
	}
}

void window_wait(struct window *w, struct pollfd *polled, size_t count, int64_t deadline_ms)
{
	bool was_behind = window_is_behind(w);
	bool reads = !w->is_input_full && w->typed.len < TYPED_MAX;

	window_flush(w);
	polled[0] = (struct pollfd){ w->is_raw ? STDIN_FILENO : -1, reads ? POLLIN : 0, 0 };
	polled[1] = (struct pollfd){ w->signals, POLLIN, 0 };
	polled[2] = (struct pollfd){ window_is_behind(w) ? w->out : -1, POLLOUT, 0 };
	/* The caller may be waiting for just that. */
	if (was_behind && !window_is_behind(w))
		deadline_ms = 0;
	if (w->flush_due_ms)
		deadline_ms = MIN(deadline_ms, w->flush_due_ms);
	poll(polled, count, deadline_ms == INT64_MAX ? -1 : clock_left_ms(deadline_ms));
	if (polled[0].revents)
		read_keys(w);
	if (polled[1].revents)
		read_signal(w);
	if (w->flush_due_ms && clock_now_ms() >= w->flush_due_ms) {
		keyboard_flush(&w->keyboard, &w->typed);
		w->flush_due_ms = 0;
	}
	window_flush(w);
}

void window_wait_alone(struct window *w, int64_t deadline_ms)
{
	struct pollfd polled[WINDOW_POLL_FDS];

	window_wait(w, polled, COUNT(polled), deadline_ms);
}

static void await_replies(struct window *w, int64_t limit_ms)
{
	while (w->keyboard.probe.unanswered && w->ended_by != SIGHUP &&
	       clock_now_ms() < w->probed_ms + limit_ms)
		window_wait_alone(w, w->probed_ms + limit_ms);
}

void window_await_probe(struct window *w)
{
	await_replies(w, PROBE_MS);
}

void window_restore(struct window *w, const char *message)
{
	unsigned own_modes = w->own_modes;

	w->own_modes = 0;
	window_undo_modes(w);
	add_own_modes(w, own_modes, 'l');
	if (w->is_synchronized)
		buf_puts(&w->unwritten, "\33[?2026l");
	if (w->has_saved_title)
		buf_puts(&w->unwritten, "\33[23;0t");
	w->has_saved_title = w->is_synchronized = false;
	if (message)
		buf_puts(&w->unwritten, message);
}

static void give_back(struct window *w)
{
	window_restore(w, NULL);
	/* A slow terminal gets all of the output, unless a signal has ended the window. */
	while (window_is_behind(w) &&
	       (!w->ended_by || fd_await(w->out, POLLOUT, clock_now_ms() + BLOCKED_MS) == 0))
		window_wait_alone(w, INT64_MAX);
	if (!w->is_raw)
		return;
	await_replies(w, LATE_REPLY_MS);
	tcsetattr(STDIN_FILENO, TCSANOW, &w->saved_termios);
	w->is_raw = false;
}

void window_close(struct window *w)
{
	give_back(w);
	closep(&w->out);
	closep(&w->signals);
	sigprocmask(SIG_SETMASK, &w->saved_mask, NULL);
	keyboard_free(&w->keyboard);
	buf_free(&w->unwritten);
	buf_free(&w->inserted);
	buf_free(&w->typed);
	free(w->heading);
}

/* Returns false if the signal was discarded, as it is when no shell could continue us. */
static bool stop(struct window *w, pid_t whom, int signo)
{
	bool was_continued = false;

	kill(whom, signo);
	for (int got; (got = read_signal(w));)
		was_continued |= got == SIGCONT;
	return was_continued;
}

void window_suspend(struct window *w)
{
	give_back(w);
	stop(w, 0, SIGTSTP);
}

bool window_is_in_background(void)
{
	pid_t foreground = tcgetpgrp(STDIN_FILENO);

	return foreground > 0 && foreground != getpgrp();
}

void window_resume(struct window *w)
{
	while (!w->ended_by && window_is_in_background())
		if (!stop(w, 0, SIGTTOU))
			w->ended_by = SIGHUP;
	if (w->ended_by)
		return;
	make_raw(w);
	begin(w);
}
