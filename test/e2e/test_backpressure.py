"""Programs that do not read, peers that do not answer, and more change than is worth passing on."""
import hashlib
import os
import socket
import time
from pathlib import Path

from harness import PATIENCE_S, python, stopped, until
from repos import Repo, stand_in
from watching import Feed

LATE_READER = """
import hashlib
tty.setraw(0)
for word in "raw", "still heard":
    print(word, flush=True)
    open("go " + word).read()
print("sum", hashlib.md5(sys.stdin.buffer.read(int(sys.argv[1]))).hexdigest(), flush=True)
input()
"""
COUNTS_RESIZES = """
import signal
signal.pthread_sigmask(signal.SIG_BLOCK, [signal.SIGWINCH])
print("on", flush=True)
while signal.sigwait([signal.SIGWINCH]):
    print(f"<{os.get_terminal_size().columns}>", end="", flush=True)
"""


def test_input_that_is_not_read_costs_no_cpu_stops_no_output_and_outlasts_an_upgrade(kolu):
    def is_idle():
        before = schedule.read_text()
        time.sleep(0.3)  # the length of the observation
        return schedule.read_text() == before

    text = "".join(f"{n} " for n in range(40_000))
    for word in "raw", "still heard":
        os.mkfifo(kolu.home / f"go {word}")
    terminal = kolu.program(python(LATE_READER, len(text)))
    kolu.see(terminal, "raw")
    kolu("send", terminal, input=text)
    schedule = Path(f"/proc/{kolu.pids()['kaval']}/schedstat")
    until(is_idle, "kaval to rest")
    (kolu.home / "go raw").write_text("")
    kolu.see(terminal, "still heard")
    kolu("upgrade", "--force")
    (kolu.home / "go still heard").write_text("")
    assert kolu.see(terminal, r"sum \w+\n") == f"sum {hashlib.md5(text.encode()).hexdigest()}"


def test_a_handshake_and_a_send_that_get_no_answer_give_up(kolu):
    terminal = kolu.program(["cat"])
    kolu("send", terminal, "taken")
    pids = kolu.pids()
    with socket.socket(socket.AF_UNIX) as silent:
        silent.bind(str(kolu.runtime / "silent"))
        silent.listen()
        greeter = kolu.start("ls", "--socket", kolu.runtime / "silent", env={"KOLU_TEST_HANDSHAKE_MS": "2000"})
        with stopped(pids["kaval"], pids["keeper"]):  # padi's write times out before its watchdog replaces them
            began = time.monotonic()
            assert "may or may not" in kolu.refusal("send", terminal, "x")
            assert time.monotonic() - began > 7.9
        assert "does not answer" in greeter.communicate(timeout=PATIENCE_S)[1] and greeter.returncode == 1


def test_a_burst_of_resizes_reaches_the_program_at_most_once_in_30_ms(kolu, window):
    terminal = kolu.program(python(COUNTS_RESIZES))
    kolu.see(terminal, "on")
    viewer = window("attach", terminal)
    until(lambda: kolu.record(terminal)["viewers"])
    began = time.monotonic()
    for cols in range(81, 141):
        viewer.resize(cols, 24)
        time.sleep(0.002)  # or the kernel would merge the signals
    kolu.see(terminal, "<140>")
    most = 2 + (time.monotonic() - began) / 0.029
    assert kolu("snapshot", terminal).count("<") <= most


def test_output_during_a_long_repaint_follows_it_once_and_heartbeats_go_on(kolu, window):
    terminal = kolu.program(["sh", "-c", "stty -echo; seq -f %070g 9000; read x; seq -f %070g 9001 9500; read x"])
    kolu.see(terminal, "09000")
    feed = Feed(kolu, "--states", "working", "--heartbeat", "20ms")
    viewer = window("attach", terminal)
    viewer.reading.clear()
    until(lambda: kolu.record(terminal)["viewers"])
    kolu.see(terminal, "09500", kolu.type(terminal, ""))
    feed.see(len(feed.events) + 2, kind="heartbeat")
    feed.end()
    viewer.reading.set()
    until(lambda: b"09500" in viewer.output)
    state = viewer.state()
    assert [int(row) for row in state["history"] + state["screen"] if row] == list(range(1, 9501))


def test_a_slow_scan_of_a_repository_delays_the_next(kolu):
    """After three seconds of scanning, the rate limit delays the next scan by two."""
    stand_in(kolu, "git", """case "$*" in *fsmonitor*status*)
        test ! -e ~/ended || date +%s%3N >>~/next
        if rm ~/slow 2>/dev/null; then sleep 3; touch ~/repo/later; date +%s%3N >~/ended; fi
    esac
    exec /usr/bin/git "$@" """)
    repo = Repo.new(kolu)
    terminal = repo.open_terminal()
    terminal.cost()
    repo.sh("touch ~/slow new")
    following = until(lambda: (kolu.home / "next").exists() and (kolu.home / "next").read_text().split())
    assert int(following[0]) - int((kolu.home / "ended").read_text()) >= 1000
    terminal.shows(dirty=2)
