"""The pager of the control key and `[`: the whole history or conversation, with search."""
import pytest

from harness import python, until
from recorders import received
from standins import Standins

LONG = r"""
tty.setraw(0)
os.write(1, b"\x1b[32mthe start\x1b[m\r\n")
for n in range(30000):
    os.write(1, b"line %d%s\r\n" % (n, b" a.Needle" * (n in (7, 15000, 29990))))
os.write(1, b"w" * 200 + b"\r\nthe end")
with open("typed", "wb", 0) as typed:
    while True:
        typed.write(os.read(0, 99))
"""


def test_it_pages_and_searches_through_more_than_a_window_is_ever_sent(kolu, xterm):
    terminal = kolu.program(python(LONG), "--name", "long")
    kolu.see(terminal, "the end")
    window = xterm("attach", terminal)
    window.see("the end")
    before = window.state()
    window.command("[")
    window.see("^w{80}\nw{80}\nw{40}\nthe end\n long · history · end")
    window.type(b"b")
    window.see("^line 29959\n")
    for keys, shown in ((b"?a.needle\r", 15000), (b"n", 7), (b"n", 29990), (b"N", 7), (b"/15000 a.Needle\r", 15000)):
        window.type(keys)
        window.see(f"^line {shown - 1}\nline {shown} a.Needle\nline {shown + 1}$")
    window.type(b"/aXNeedle\r")
    window.see("No match")
    window.type(b"g")
    window.see("^the start\nline 0")
    assert window.state()["cells"][0][0][3] == 1 << 24 | 2
    window.type(b"G")
    window.see("^the end")
    window.type(b"q.")
    assert received(kolu, "typed", b".") == b"."
    until(lambda: window.state() == before)


def test_scrolling_by_pages_skips_and_repeats_no_line(kolu, xterm):
    terminal = kolu.program(["sh", "-c", "seq 12000; read x"])
    kolu.see(terminal, "12000")
    window = xterm("attach", terminal, size=(80, 250))
    window.command("[g")
    for key, tops in ((b" ", range(1, 10900, 248)), (b"b", range(10913, 0, -248))):
        for top in tops:
            until(lambda: window.screen()[:249] == list(map(str, range(top, top + 249))), lambda: window.screen()[0])
            window.type(key)


@pytest.mark.parametrize("rows", [250, 500])
def test_keys_that_scroll_faster_than_lines_arrive_go_the_whole_way(kolu, xterm, rows):
    terminal = kolu.program(["sh", "-c", "seq 12000; read x"])
    kolu.see(terminal, "12000")
    window = xterm("attach", terminal, size=(80, rows))
    window.command("[g")
    window.see("^1\n2\n")
    pages = 10000 // rows
    for keys, top in ((b" " * pages, 1 + pages * (rows - 2)), (b"b" * (pages - 1), rows - 1)):
        window.type(keys)
        until(lambda: window.screen()[0] == str(top), lambda: f"line {top}, not {window.screen()[0]}")


def test_an_agent_shows_its_conversation_and_tab_its_history(kolu, xterm):
    agents = Standins(kolu)
    terminal = agents.start(create=("--name", "agent"))
    for word in ("first", "second", "third"):
        kolu("ask", terminal, f"{word} " + "and many words " * 60)
    window = xterm("attach", terminal, size=(60, 20))
    window.command("[")
    window.see("^── turn 3 · .* · done\n› third and many words")
    assert all(set(row.split()) <= {"and", "many", "words"} for row in window.screen()[2:10])
    window.type(b"?said: first\r")
    window.see("^You said: first")
    window.type(b"\t")
    window.see("agent · history")


def test_the_help_of_the_control_key_leaves_the_next_key_to_the_pager(kolu, xterm):
    kolu.shell("--name", "a")
    window = xterm("attach", "a", size=(100, 24))
    window.command("[")
    window.command("?")
    window.see("After the control key: d detach")
    window.type(b"dqecho still $((6 * 7))\r")
    window.see("^still 42")
