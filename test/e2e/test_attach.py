"""attach: the same screen in any window, and the window left as it was found."""
import re
import signal

import pytest

from harness import PROMPT, UNREACHED_MS, python, until
from window import ANSWERS

# Changes every terminal mode that it can, then reports each byte that it reads.
MESSY = r"""
tty.setraw(0)
os.write(1, b"".join(b"line %d\r\n" % n for n in range(100)) + b"\x1b[>1u\x1b]2;messy\x07")
os.write(1, b"\x1b[?1049h\x1b[>5u\x1b[>4;2m\x1b[?1;1002;1004;1006;2004h\x1b[?7;25l\x1b=\x1b[4h\x1b[5 q")
os.write(1, b"\x1b[3;20r\x1b[10;5H\x1b[1;44mon alt\x1b(0")
with open("typed", "wb", 0) as typed:
    while True:
        typed.write(os.read(0, 100))
"""
RECORDER = ["sh", "-c", "stty raw -echo; exec 3>typed; printf on; exec cat >&3"]
# Sends each line that it reads as a query, then a status request, and prints the answers that come before the status.
ASKER = r"""
tty.setraw(0)
def read_until(end):
    got = b""
    while not got.endswith(end):
        got += os.read(0, 1)
    return got[:-len(end)]
os.write(1, b"on\r\n")
while True:
    os.write(1, bytes.fromhex(read_until(b"\r").decode()) + b"\x1b[5n")
    os.write(1, b"answer=%s.\r\n" % read_until(b"\x1b[0n").hex().encode())
"""


def typed(kolu, end):
    file = kolu.home / "typed"
    until(lambda: file.exists() and file.read_bytes().endswith(end), lambda: file.read_bytes())
    return file.read_bytes()


def ask(kolu, terminal, query):
    line = kolu.see(terminal, r"answer=\w*\.", kolu.type(terminal, query.hex()))
    return bytes.fromhex(line[len("answer="):-1])


@pytest.mark.core
def test_attaching_restores_history_both_screens_and_every_mode(kolu, window):
    terminal = kolu.program(python(MESSY))
    kolu.see(terminal, "on alt")
    viewer = window("attach", terminal)
    until(lambda: viewer.state()["modes"]["insert"])  # the last thing that a repaint sets
    state = viewer.state()
    modes = state["modes"]
    assert (state["screen"][9], state["cursor"], state["title"]) == ("    on alt", [10, 9], "messy")
    assert modes["charsets"] != viewer.state(b"")["modes"]["charsets"]
    assert state["history"] == [f"line {n}" for n in range(77)]
    assert {1, 1002, 1004, 1006, 2004} <= set(modes["private"]) and not {7, 25} & set(modes["private"])
    assert [modes[key] for key in ("alternate", "insert", "kitty_flags", "modify_other_keys", "cursor_shape")] == [
        True, True, 5, 2, 5]
    under = viewer.state(bytes(viewer.output) + b"\x1b[?1049l")
    assert under["screen"][:23] == [f"line {n}" for n in range(77, 100)] and under["modes"]["kitty_flags"] == 1


@pytest.mark.parametrize("route, status", [
    ("escape", 0), ("kitty escape", 0), ("modifyOtherKeys escape", 0), ("verb", 0), ("SIGHUP", 0),
    ("SIGTERM", 130), ("SIGINT", 130), ("kill", 129), ("daemons lost", 1)])
def test_every_way_out_leaves_the_window_as_it_was_found(kolu, window, route, status):
    terminal = kolu.program(python(MESSY))
    viewer = window("attach", terminal)
    viewer.see("on alt")
    assert kolu.record(terminal)["viewers"] == 1
    if route.endswith("escape"):
        viewer.type({"escape": b"\x1cd",
                     "kitty escape": b"\x1b[57442;5u\x1b[92;5u\x1b[92;5:3u\x1b[57442;1:3u\x1b[100u",
                     "modifyOtherKeys escape": b"\x1b[27;5;92~d"}[route])
    elif route.startswith("SIG"):
        viewer.process.send_signal(getattr(signal, route))
    elif route == "daemons lost":
        kolu.crash_all()
    else:
        kolu("detach" if route == "verb" else "kill", terminal)
    assert viewer.finish() == status
    assert viewer.is_as_found()
    assert ("line 99" in viewer.screen()) == (status in (129, 1))
    if status in (0, 130):
        until(lambda: kolu.record(terminal)["viewers"] == 0)
        assert kolu.record(terminal)["state"] == "active"


def test_detaching_from_the_main_screen_does_not_leave_the_alternate_one(kolu, window):
    viewer = window("attach", kolu.shell())
    viewer.see(re.escape(PROMPT))
    viewer.type(b"echo hi\r\x1cd")
    assert viewer.finish() == 0 and b"1049" not in viewer.output


def test_a_lone_escape_key_is_passed_on_by_itself(kolu, window):
    viewer = window("attach", kolu.program(RECORDER))
    viewer.see("on")
    viewer.type(b"\x1b")
    assert typed(kolu, b"\x1b") == b"\x1b"


def test_late_and_split_probe_replies_are_never_typed(kolu, window):
    viewer = window("attach", kolu.program(RECORDER), answers={}, env={"KOLU_TEST_KEY_SEQUENCE_MS": UNREACHED_MS})
    viewer.see("on")
    viewer.type(b"a\x1b]11;rgb:0000/11")
    until((kolu.home / "typed").read_bytes)
    viewer.type(b"11/2222\x1b\\\x1b[5;1R\x1b[?6")
    viewer.type(b"2;22cb\x1b[1;2R")
    assert typed(kolu, b"2R") == b"ab\x1b[1;2R"


@pytest.mark.parametrize("viewers", [0, 1, 3])
def test_each_query_gets_one_reply_in_order_with_any_number_of_viewers(kolu, window, viewers):
    terminal = kolu.program(python(ASKER))
    kolu.see(terminal, "on")
    opened = [window("attach", terminal) for _ in range(viewers)]
    probed = [(each.see("on"), len(each.output))[1] for each in opened]
    for each in opened:  # a key reaches kaval after the window's answers to the probes
        since = kolu.record(terminal)["offset"]
        with each.lock:
            each.type(b"\r")
        kolu.see(terminal, r"answer=\.\r\n", since)
    answer = ask(kolu, terminal, b"\x1b[c\x1b[7;9H\x1b[6n\x1b[?u\x1b]11;?\x07\x1b]52;c;?\x07\x1b[?2004$p")
    assert re.fullmatch(rb"\x1b\[\?[\d;]+c\x1b\[7;9R\x1b\[\?0u\x1b]11;rgb:[\w/]+\x07\x1b\[\?2004;2\$y", answer)
    assert (b"rgb:fafa/f0f0/e6e6" in answer) == bool(viewers)
    for each, start in zip(opened, probed):
        each.see(r"answer=\w")
        assert not re.search(rb"\x1b\[c|[56]n|\?[u\x07]|\$p", each.output[start:])


def test_answers_follow_the_typists_terminal_and_its_theme(kolu, window):
    terminal = kolu.program(python(ASKER))
    plain = {query: answer for query, answer in ANSWERS.items() if query != b"\x1b[?u"}
    viewer = window("attach", terminal, answers=plain)
    viewer.see("on")
    until(lambda: ask(kolu, terminal, b"\x1b[?u") == b"")
    viewer.answers[b"\x1b]11;?\x1b\\"] = b"\x1b]11;rgb:10/20/30\x07"
    assert 2031 in viewer.state()["modes"]["private"]
    viewer.type(b"\x1b[?997;1n")
    until(lambda: b"1010/2020/3030" in ask(kolu, terminal, b"\x1b]11;?\x07"))
    viewer.close()
    kolu.crash("kaval")
    assert b"1010/2020/3030" in ask(kolu, terminal, b"\x1b]11;?\x07")


def test_bells_and_clipboard_writes_are_delivered_live_and_never_again(kolu, window):
    copy = b"\x1b]52;;" + b"QUJD" * 200_000 + b"\x07"
    (kolu.home / "effects").write_bytes(copy + b"\x1b]9;note\x07\x07done")
    terminal = kolu.program(["sh", "-c", "echo on; read x; cat effects; read x"])
    live = window("attach", terminal)
    live.see("on")
    live.type(b"\r")
    live.see("done")
    assert copy + b"\x1b]9;note\x07\x07done" in live.output
    later = window("attach", terminal)
    later.see("done")
    assert not re.search(rb"52;|9;note|(?<![\w?])\x07", later.output)


@pytest.mark.core
def test_the_typist_sets_the_size_and_the_others_get_a_sane_picture(kolu, window):
    def size():
        record = kolu.record(terminal)
        return record["cols"], record["rows"]
    terminal = kolu.shell()
    big = window("attach", terminal, size=(120, 40))
    until(lambda: size() == (120, 40))
    small = window("attach", terminal, size=(40, 10))
    until(lambda: size() == (40, 10))
    watcher = window("attach", terminal, "--read-only", size=(30, 5))
    watcher.see(re.escape(PROMPT))
    watcher.type(b"exit\r")
    watcher.resize(31, 6)

    big.type(b"seq 100; stty size\r")
    for each in (big, small, watcher):
        each.see(r"^100\n40 120\nready\$$")
    assert size() == (120, 40)
    big.resize(100, 30)
    until(lambda: size() == (100, 30))
    small.type(b"stty size\r")
    for each in (big, small, watcher):
        each.see("^10 40$")
    for each in (big, small):
        each.close()
    until(lambda: kolu.record(terminal)["viewers"] == 1)
    assert size() == (40, 10)


def test_a_stalled_viewer_slows_nobody_and_ends_with_the_right_screen(kolu, window):
    terminal = kolu.shell()
    stalled, reading = window("attach", terminal), window("attach", terminal)
    stalled.see(re.escape(PROMPT)), reading.see(re.escape(PROMPT))
    stalled.reading.clear()
    kolu.see(terminal, r"^all of it\r\n.*ready", kolu.type(terminal, "seq 3000000; echo all of it"))
    until(lambda: b"\nall of it" in reading.output[-2000:])
    assert b"\nall of it" not in stalled.output

    stalled.reading.set()
    until(lambda: stalled.screen() == kolu.lines(terminal, "--viewport"))
    assert len(stalled.output) < 3_000_000
    assert stalled.state()["history"][-10_000:] == kolu("history", terminal, "--lines", 10_000).split()


@pytest.mark.core
def test_attach_exits_with_the_programs_status_after_all_its_output(kolu, window):
    terminal = kolu.program(["sh", "-c", "echo on; read x; seq 50000; exit 9"])
    viewer = window("attach", terminal)
    viewer.see("on")
    viewer.type(b"\r")
    assert viewer.finish() == 9
    assert re.findall(rb"(\d+)\r\n", viewer.output) == [b"%d" % n for n in range(1, 50001)]
    late = window("attach", terminal)
    assert late.finish() == 9 and late.screen()[-1] == "50000"


def test_attach_refuses_what_cannot_work(kolu):
    terminal = kolu.shell()
    assert "needs a terminal" in kolu.refusal("attach", terminal)
    kolu.see(terminal, "attached to itself", kolu.type(terminal, "kolu attach $KAVAL_TERMINAL_ID"))


def test_scrollback_stays_in_order_when_two_sizes_take_turns(kolu, window):
    terminal = kolu.shell()
    windows = [window("attach", terminal, size=size) for size in ((70, 14), (100, 30))]
    for each in windows:
        each.see(re.escape(PROMPT))
    for turn, letter in enumerate("ABC"):
        windows[turn % 2].type(f"seq -f {letter}%g 50\r".encode())
        for each in windows:
            each.see(f"{letter}50\nready")
    state = windows[0].state()
    assert [line for line in state["history"] + state["screen"] if re.fullmatch(r"\w\d+", line)] == [
        f"{letter}{n}" for letter in "ABC" for n in range(1, 51)]


def test_a_clipped_view_leaves_the_windows_own_screen_alone(kolu, window):
    watcher = window("attach", "--read-only", kolu.shell(), size=(40, 8))
    watcher.see(re.escape(PROMPT))
    watcher.type(b"q\x1cd")
    assert watcher.finish() == 0
    assert watcher.state(b"the user's own\r\n" + watcher.output)["screen"][0] == "the user's own"
