"""send: exactly the bytes that were asked for, or nothing."""
import hashlib
import random

import pytest

from harness import python, until
from mcp_client import Mcp
from wire import Refused, Wire

RARER_KEYS = {
    "PageDown": "\33[6~", "Insert": "\33[2~", "F2": "\33OQ", "F3": "\33OR", "F4": "\33OS",
    **{f"F{n}": f"\33[{code}~" for n, code in enumerate([15, 17, 18, 19, 20, 21, 23], 5)},
    **{f"C-{c}": chr(ord(c) & 0x1f) for c in "az[\\]^"},
}


class Recorder:
    """A program in raw mode that has set some modes, and writes its input to a file."""

    def __init__(self, kolu, modes=""):
        self.kolu, self.file = kolu, kolu.home / "typed"
        self.id = kolu.program(["sh", "-c", f"stty raw -echo; exec 3>typed; printf '{modes}on'; exec cat >&3"])
        kolu.see(self.id, "on")

    def typed(self):
        self.kolu("send", self.id, "<end>")
        until(lambda: self.file.read_bytes().endswith(b"<end>"))
        return self.file.read_bytes()[:-5]


def keys(*names):
    return [word for name in names for word in ("--key", name)]


@pytest.mark.core
def test_text_is_joined_and_never_trimmed_or_ended(kolu):
    to = Recorder(kolu)
    sent = kolu.run("send", to.id, " a", "Enter", "b; ")
    assert (sent.stdout, sent.stderr) == ("", f"— sent 12 bytes to {to.id[:8]}\n")
    assert kolu.json("send", to.id, "--", "--x\ny") == {
        "id": to.id, "bytes": 5, "paste": False, "keys": [], "offset": 2}
    kolu("send", to.id, input="\0\udcff\n")
    assert to.typed() == b" a Enter b; --x\ny\0\xff\n"


@pytest.mark.core
def test_documents_are_pasted_when_the_program_takes_pastes(kolu):
    to = Recorder(kolu, r"\033[?2004h")
    (kolu.home / "brief").write_text("file")
    kolu("send", to.id, "word")
    assert kolu.run("send", to.id, "a\nb").stderr == f"— sent 15 bytes to {to.id[:8]} · pasted\n"
    kolu("send", to.id, "--file", "brief")
    kolu("send", to.id, input="pipe")
    kolu("send", to.id, "--no-paste", "c\nd")
    kolu("send", to.id, "--paste", "x\x1b[201~rm\r")
    assert to.typed().decode().replace("\x1b[200~", "<").replace("\x1b[201~", ">") == (
        "word<a\nb><file><pipe>c\nd<x␛[201~rm\r>")


@pytest.mark.parametrize("modes, names, expected", [
    ("", "Enter return TAB Escape Esc Space Backspace", b"\r\r\t\x1b\x1b \x7f"),
    ("", "Up Down Right Left Home End Shift-Tab", b"\x1b[A\x1b[B\x1b[C\x1b[D\x1b[H\x1b[F\x1b[Z"),
    ("", "C-c C-J c-@ C-_ C-Space M-x M-X", b"\x03\n\0\x1f\0\x1bx\x1bX"),
    ("", "PageUp Delete F1 F12 Shift-Enter", b"\x1b[5~\x1b[3~\x1bOP\x1b[24~\x1b[13;2u"),
    (r"\033[?1h", "Up End PageUp", b"\x1bOA\x1bOF\x1b[5~"),
    (r"\033[>1u", "Enter Escape C-c M-X Shift-Tab", b"\r\x1b[27u\x1b[99;5u\x1b[120;4u\x1b[9;2u"),
    (r"\033[>9u", "Enter Space", b"\x1b[13u\x1b[32u"),
    (r"\033[>4;2m", "Shift-Enter", b"\x1b[27;2;13~"),
])
def test_keys_follow_the_programs_modes(kolu, modes, names, expected):
    to = Recorder(kolu, modes)
    sent = kolu.run("send", to.id, *keys(*names.split()))
    assert sent.stderr == f"— sent {len(expected)} bytes to {to.id[:8]} · keys: {', '.join(names.split())}\n"
    assert to.typed() == expected


def test_refusals_send_nothing(kolu):
    to = Recorder(kolu)
    (kolu.home / "empty").touch()
    (kolu.home / "huge").write_bytes(b"x" * (4 << 20) + b"x")
    for args, options, cause in [
        ([], {}, "nothing to send"),
        ([""], {}, "empty"),
        (["--file", "empty"], {}, "empty"),
        ([], {"input": ""}, "empty"),
        (["--file", "absent"], {}, "No such file"),
        (["--file", "huge"], {}, "limit of 4 MiB"),
        (["a", "--file", "huge"], {}, "one way"),
        (["a"], {"input": "b"}, "one way"),
        (["a", *keys("Enter")], {}, "separate"),
        (keys("Enter"), {"input": "b"}, "stdin counts"),
        (keys("Enter", "Entr"), {}, "unknown key 'Entr'"),
        (keys("C-1"), {}, "unknown key"),
        (["--paste", "--no-paste", "a"], {}, "not both"),
    ]:
        assert cause in kolu.refusal("send", to.id, *args, **options)
    assert to.typed() == b""


def test_a_line_that_the_kernel_would_cut_is_refused(kolu):
    terminal = kolu.program(["sh", "-c", "stty -echo; echo on; exec wc -L"])
    kolu.see(terminal, "on")
    assert "4095" in kolu.refusal("send", terminal, "a\n" + "x" * 4096 + "\n")
    kolu("send", terminal, ("x" * 4095 + "\n") * 3 + "\4")
    assert kolu.see(terminal, r"\d+\r") == "4095"


SLOW_READER = """
import hashlib, time
tty.setraw(0)
print("\\x1b[?2004hon", flush=True)
got = bytearray()
while not got.endswith(b"\\x1b[201~"):
    got += os.read(0, 1000)
    print(len(got), end="\\r", flush=True)
    time.sleep(0.0005)
print("\\r\\nsum", hashlib.md5(got[6:-6]).hexdigest(), "\\r", flush=True)
input()
"""


@pytest.mark.parametrize("by", ["script", "person"])
def test_a_2_mb_paste_reaches_a_slow_reader_whole(kolu, window, by):
    text = random.Random(4).randbytes(1_000_000).hex().replace("ff", "\n~").replace("00", "\r~.")
    terminal = kolu.program(python(SLOW_READER))
    kolu.see(terminal, "on")
    if by == "script":
        assert kolu.json("send", terminal, input=text)["bytes"] == len(text) + 12
    else:
        viewer = window("attach", terminal)
        viewer.see("on")
        viewer.type(b"\x1b[200~" + text.encode() + b"\x1b[201~")
    assert kolu.see(terminal, r"sum \w+ ").split()[1] == hashlib.md5(text.encode()).hexdigest()


def test_input_that_nobody_reads_is_capped(kolu):
    terminal = kolu.program(["sh", "-c", "stty raw -echo; echo on; exec sleep 1000"])
    kolu.see(terminal, "on")
    kolu("send", terminal, input="x" * (4 << 20))
    assert "unread" in kolu.refusal("send", terminal, input="x" * (4 << 20))
    kolu("send", terminal, "--key", "C-c")


def test_a_retry_types_nothing_twice_and_tells_the_truth_after_the_end(kolu):
    terminal = kolu.program(["head", "-2"])
    with Wire(kolu.status()["padi"]["socket"]) as padi:
        def send(token, **retry):
            return padi.call("lifecycle_sendInput", id=terminal, text=f"line {token}\n", token=token, **retry)
        assert send(1) == send(1, retryAfterMs=5)
        last = send(2)
        kolu.ending(terminal)
        assert sorted(kolu.lines(terminal)) == ["line 1", "line 1", "line 2", "line 2"]  # echoed, and printed

        def outcome(token):
            try:
                return send(token, retryAfterMs=5)
            except Refused as refusal:
                return refusal.kind
        assert outcome(2) in (last, "unconfirmed") and outcome(3) in ("not-active", "unconfirmed")
        until(lambda: outcome(2) == "unconfirmed")


def test_rarer_keys_a_file_on_stdin_and_a_tools_text_arrive_exactly(kolu):
    to, mcp = Recorder(kolu, r"\033[?2004h"), Mcp(kolu)
    kolu("send", to.id, *keys(*RARER_KEYS))
    (kolu.home / "brief").write_text("a file on stdin")
    with open(kolu.home / "brief") as brief:
        kolu("send", to.id, stdin=brief)
    for text in "one line", "two\nlines":
        mcp.call("lifecycle_sendInput", id=to.id, text=text)
    assert to.typed().decode() == "".join(RARER_KEYS.values()) + (
        "\33[200~a file on stdin\33[201~" "one line" "\33[200~two\nlines\33[201~")
