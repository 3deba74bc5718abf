"""The control key: at any moment, in any protocol, never inside a paste, and no byte of it for the program."""
import re

import pytest

from harness import PROMPT, UNREACHED_MS, python, stopped, until
from recorders import received, recorder
from xterm_window import CONTROL

# The control key, and then `n`, as a terminal sends them in each protocol.
PROTOCOLS = {
    "legacy": b"\x1cn",
    "control still down": b"\x1c\x0e",
    "modifyOtherKeys": b"\x1b[27;5;92~n",
    "kitty": b"\x1b[92;5un",
    "kitty with Num Lock": b"\x1b[92;133un",
    "kitty with events": b"\x1b[92;5u\x1b[92;5:2u\x1b[92;5:3un\x1b[110;1:3u",
    "kitty with every key": b"\x1b[57442;5u\x1b[92;5u\x1b[57442;1:3u\x1b[92;1:3u\x1b[110;;110u\x1b[110;1:3u",
    "kitty on a Cyrillic layout": b"\x1b[1105::92;5un",
}


def test_in_every_protocol_it_switches_and_no_byte_of_it_reaches_either_program(kolu, xterm):
    names = ["a", "b"]
    for name in names:
        recorder(kolu, name, "kitty")
    window = xterm("attach", "a")
    expected = {"a": b"", "b": b""}
    for number, keys in enumerate(PROTOCOLS.values()):
        here, there = names[number % 2], names[1 - number % 2]
        window.see(f"this is {here}")
        window.type(b"<" + keys + b">")
        expected[here] += b"<"
        expected[there] += b">"
        assert received(kolu, there, expected[there][-2:]) == expected[there]
        assert received(kolu, here, b"<") == expected[here]


def test_other_keys_pass_unchanged_and_the_control_key_twice_types_it(kolu, xterm):
    recorder(kolu, "a", "kitty")
    window = xterm("attach", "a")
    window.see("this is a")
    keys = b"~.\r~.\x1b[57442;5u\x1b[99;5u\x1b[99;5:3u\x1b[57442;1:3u\x1b[13;2u\x1b[Z\x1bx\n\xff" + "é".encode()
    window.type(keys + b"\x1c\x1c" + b"\x1b[92;5u\x1b[92;5:3u\x1b[92;5u\x1b[92;5:3u" + b"\x1c\x1b")
    until(lambda: received(kolu, "a").endswith(b":3u"))
    window.type(b"\x1cX.")
    assert received(kolu, "a", b".") == keys + b"\x1c\x1b[92;5u\x1b[92;5:3u."


def test_escape_just_before_it_is_still_escape(kolu, xterm):
    recorder(kolu, "a")
    window = xterm("attach", "a")
    window.see("this is a")
    window.type(b"\x1b\x1cd")
    assert window.finish() == 0 and received(kolu, "a", b"\x1b") == b"\x1b"


@pytest.mark.parametrize("modes, markers", [("paste", (b"\x1b[200~", b"\x1b[201~")), ("plain", (b"", b""))])
def test_it_never_works_inside_a_paste_whether_or_not_the_program_knows_pastes(kolu, xterm, modes, markers):
    recorder(kolu, "a", modes)
    window = xterm("attach", "a")
    window.see("this is a")
    text = b"one\x1cd\x1b[92;5ud\x1b[20 two\r" * 3000
    window.paste(text)
    window.type(b"\x1c\x1b[200~in\x1cd parts\x1b[2")
    received(kolu, "a", b"parts" + markers[1][:3])
    window.type(b"01~.")
    assert received(kolu, "a", b".") == text.join(markers) + b"in\x1cd parts".join(markers) + b"."


def test_it_works_behind_a_paste_that_the_program_does_not_read(kolu, xterm):
    terminal = kolu.program(python("tty.setraw(0); print('on'); import signal; signal.pause()"))
    window = xterm("attach", terminal, env={"KOLU_TEST_LEAVE_MS": "200"})
    window.see("on")
    window.paste(b"x" * 5_000_000)
    window.command("d")
    assert window.finish() == 0 and window.is_as_found()
    window.see(r"the last \d+ bytes that you typed may not have reached")


def test_it_works_while_kaval_hangs_and_says_what_did_not_arrive(kolu, xterm):
    recorder(kolu, "a")
    window = xterm("attach", "a", env={"KOLU_TEST_LEAVE_MS": "200"})
    window.see("this is a")
    with stopped(kolu.pids()["kaval"]):
        window.type(b"abc\x1cd")
        assert window.finish() == 0 and window.is_as_found()
    window.see("the last 3 bytes that you typed may not have reached")


@pytest.mark.parametrize("modes", ["plain", "full screen"])
def test_after_a_pause_it_names_the_terminal_and_the_keys_and_then_the_screen_is_put_back(kolu, xterm, modes):
    script = r"os.write(1, b'\x1b[32m' + b''.join(b'%d' % n + b'-' * 130 + b'\r\n' for n in range(60)) + b'\x1b[m$ ')"
    kolu.program(python(f"{script}; tty.setraw(0); os.read(0, 1)"), "--name", "plain")
    recorder(kolu, "full", "full screen")
    name = modes.split()[0]
    window = xterm("attach", name)
    window.see(r"\$|this is")
    before = until(lambda: kolu.lines(name, "--viewport") == window.screen() and window.state())
    for keys, shown in ((CONTROL, "d detach"), (CONTROL + b"?", "a new shell in this directory")):
        window.type(keys)
        window.see(shown)
        window.see(rf"^ \S+: {name} · [0-9a-f]{{8}}")
        window.type(b"\x1b")
        until(lambda: window.state() == before, lambda: f"{window.state()} to be {before}")
    assert received(kolu, "full") == b""


def test_without_a_pause_nothing_is_drawn(kolu, xterm):
    recorder(kolu, "a")
    window = xterm("attach", "a", env={"KOLU_TEST_HINT_MS": UNREACHED_MS})
    window.see("this is a")
    start = len(window.output)
    window.type(CONTROL)
    window.type(CONTROL + b".")
    received(kolu, "a", b"\x1c.")
    assert window.output[start:] == b""


def test_output_that_comes_under_the_hint_reaches_the_scrollback_once(kolu, xterm):
    terminal = kolu.shell()
    window = xterm("attach", terminal)
    window.see(re.escape(PROMPT))
    window.type(CONTROL)
    window.see("d detach")
    kolu.see(terminal, "^100", kolu.type(terminal, "seq 100"))
    window.type(b"\x1b")
    window.see("^100")
    assert [line for line in window.lines() if line.isdigit() or "detach" in line] == list(map(str, range(1, 101)))


def test_a_program_that_ends_under_the_hint_has_its_last_words_shown(kolu, xterm):
    terminal = kolu.program(["sh", "-c", "echo on; read x; echo last words; exit 4"])
    window = xterm("attach", terminal)
    window.see("on")
    window.type(CONTROL)
    window.see("d detach")
    kolu.type(terminal, "")
    assert window.finish() == 4 and window.is_as_found()
    assert [line for line in window.lines() if line] == ["on", "last words"]


@pytest.mark.parametrize("config, flags, key", [
    ("[attach]\nkey = Ctrl+B\n", (), b"\x02"), ("[attach]\nkey = C-a\n", ("--escape", "F12"), b"\x1b[24~"),
    ("", ("--escape", "M-k"), b"\x1bk"), ("", ("--escape", "C-Space"), b"\0"), ("", ("--escape", "%"), b"%")])
def test_another_key_can_be_chosen(kolu, xterm, config, flags, key):
    kolu.configure(config)
    recorder(kolu, "a")
    window = xterm("attach", "a", *flags)
    window.see("this is a")
    window.type(b"\x1cd\x01d" + key + b"d")
    assert window.finish() == 0 and received(kolu, "a", b"\x01d") == b"\x1cd\x01d"


def test_with_none_every_key_is_the_programs(kolu, xterm):
    recorder(kolu, "a")
    window = xterm("attach", "a", "--escape", "none")
    window.see("this is a")
    window.command("d")
    assert received(kolu, "a", b"d") == b"\x1cd" and 2004 not in window.state()["modes"]["private"]


@pytest.mark.core
def test_a_key_that_cannot_work_is_refused_with_the_choices(kolu):
    for key in ("Enter", "C-m", "C-[", "ctrl", "Up"):
        assert "a key such as Ctrl+B" in kolu.refusal("attach", "--escape", key)


def test_run_has_the_key_only_if_it_is_configured(kolu, xterm):
    kolu.configure("[run]\nkey = ^\\\n")
    kolu.pids()
    window = xterm("run", "sh", "-c", "echo on; read x")
    window.see("^on")
    window.command("d")
    assert window.finish() == 0 and window.is_as_found() and window.screen()[0] == "on"
    assert [record["state"] for record in kolu.records().values()] == ["active"]


def test_under_a_note_the_screen_and_the_modes_stay_current(kolu, xterm):
    terminal = kolu.shell("--name", "a")
    window = xterm("attach", "a")
    window.command("?")
    window.see("and then:")
    kolu.type(terminal, "seq 100; clear; echo dialog $((6 * 7)); read x")
    window.see(r"^dialog 42[\s\S]*and then:")
    kolu.type(terminal, "")
    window.see(rf"^{re.escape(PROMPT)}[\s\S]*and then:")
    window.type(b"\x1b[200~touch ran\recho pasted\x1b[201~")
    window.see("^echo pasted")
    assert not (kolu.home / "ran").exists() and "and then:" not in "\n".join(window.lines())


def test_a_mistake_in_the_config_file_is_shown_in_the_window(kolu, xterm):
    kolu.shell("--name", "a")
    kolu.configure("[attach]\nkey = banana\n")
    xterm("attach", size=(200, 24)).see("key cannot be .banana")


def test_titles_that_a_program_has_saved_are_put_back_each_by_its_own_kind(kolu, xterm):
    """tmux ignores a push of the icon's name, so two pops of both would take one title too many."""
    terminal = kolu.shell("--name", "a")
    window = xterm("attach", "a")
    window.see(re.escape(PROMPT))
    kolu.type(terminal, r"printf '\e[22;2t\e[22;1t\e[22;2t\e[23;2tpushed\n'")
    window.see("^pushed")
    window.command("d")
    assert window.finish() == 0
    assert re.findall(rb"\x1b\[23;(\d)t", window.output) == [b"2", b"1", b"2", b"0"]
