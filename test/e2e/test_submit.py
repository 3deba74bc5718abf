"""send --submit and --if-screen: whole, once, and never where it could do harm."""
import os
import signal
import sys

import pytest

from harness import python, until
from standins import Standins
from test_send import Recorder
from wire import Refused, Wire

# Reads nothing until it is told to, and then records each read separately.
READS = """
import time
tty.setraw(0)
os.write(1, b"on")
while not os.path.exists("go"):
    time.sleep(0.01)
while True:
    open("reads", "a").write(repr(os.read(0, 65536)) + "\\n")
"""


@pytest.fixture
def agents(kolu):
    return Standins(kolu)


def test_enter_comes_only_once_the_text_has_been_read(kolu):
    terminal = kolu.program(python(READS))
    kolu.see(terminal, "on")
    sender = kolu.start("send", terminal, "--submit", "hello")
    with Wire(kolu.status()["kaval"]["socket"]) as kaval:
        until(lambda: kaval.call("pty_unread", id=terminal)["bytes"])
        kolu("wait", terminal, "--until", "idle:400")
        assert kaval.call("pty_unread", id=terminal)["bytes"] == 5
    (kolu.home / "go").touch()
    assert sender.communicate() == ("", f"— sent 6 bytes to {terminal[:8]} · keys: Enter\n")
    until(lambda: (kolu.home / "reads").read_text() == "b'hello'\nb'\\r'\n")


def test_submissions_and_plain_sends_never_mix_even_as_daemons_die(kolu):
    to = Recorder(kolu)
    lines = [f"<{n}>" for n in range(8)]
    senders = [kolu.start("send", to.id, *args) for line in lines for args in (("--submit", line), (".",))]
    for n in range(1, 7):
        until(lambda: to.file.read_text().count("<") >= n)
        kolu.crash(("padi", "kaval")[n % 2])
    assert [sender.wait() for sender in senders] == [0] * 16
    typed = to.typed().decode()
    assert all(typed.count(line) == typed.count(line + "\r") == 1 for line in lines)
    assert (typed.count("."), typed.count("\r")) == (8, 8)


def test_a_submission_is_finished_although_its_sender_is_interrupted(kolu):
    terminal = kolu.program(python(READS))
    kolu.see(terminal, "on")
    sender = kolu.start("send", terminal, "--submit", "hello")
    with Wire(kolu.status()["kaval"]["socket"]) as kaval:
        until(lambda: kaval.call("pty_unread", id=terminal)["bytes"])
    sender.send_signal(signal.SIGINT)
    assert sender.wait() == 130
    (kolu.home / "go").touch()
    until(lambda: (kolu.home / "reads").exists() and (kolu.home / "reads").read_text().endswith("b'\\r'\n"))


def test_a_person_who_types_between_the_text_and_enter_keeps_the_line(kolu, window):
    terminal = kolu.program(python(READS))
    viewer = window("attach", terminal)
    viewer.see("on")
    sender = kolu.start("send", terminal, "--submit", "hello")
    with Wire(kolu.status()["kaval"]["socket"]) as kaval:
        until(lambda: kaval.call("pty_unread", id=terminal)["bytes"])
        viewer.type(b"x")
        assert "typed into" in sender.communicate()[1] and sender.returncode == 1
        assert kaval.call("pty_unread", id=terminal)["bytes"] == 6


def test_a_persons_line_in_a_shell_is_left_alone_until_it_is_gone(kolu, window):
    terminal = kolu.shell()
    viewer = window("attach", terminal)
    viewer.see("ready")
    for n, (draft, undo) in enumerate([(b"ab", b"\x7f\x7f"), (b"rm", b"\x15"), (b"\x1b[A", b"\x03"), (b": x", b"\r")]):
        before = kolu.record(terminal)["offset"]
        viewer.type(draft)
        until(lambda: kolu.record(terminal)["offset"] > before)
        kolu.crash("kaval")
        assert "half-written" in kolu.refusal("send", terminal, "--submit", "echo spoilt")
        viewer.type(undo)
        until(lambda: kolu.lines(terminal)[-1] == "ready$")
        kolu("send", terminal, "--submit", f"echo $((40 + {n}))")
        viewer.see(f"^4{n}\nready")
    assert "spoilt" not in kolu("snapshot", terminal)

    kolu("send", terminal, "--submit", "read -sn1 -p 'key? '; echo")
    viewer.see(r"^key\?")
    viewer.type(b"q")
    until(lambda: kolu.lines(terminal)[-1] == "ready$")
    kolu("send", terminal, "echo built ")
    kolu("send", terminal, "--submit", "in pieces")
    viewer.see("^built in pieces")


def test_input_is_held_until_an_agent_reads_its_keyboard(kolu, agents):
    first = kolu.create("--env", "STANDIN_GATE=open", "--", "claude")
    bare = kolu.create("--env", "STANDIN_GATE=open", "--no-shell", "--", "claude")
    later = kolu.shell("--env", "STANDIN_GATE=open")
    kolu.type(later, "claude")
    until(lambda: agents.events("start", later))
    senders = [kolu.start("send", first, "one\r"), kolu.start("send", bare, "two\r"),
               kolu.start("send", later, "--submit", "three")]
    until(lambda: len(agents.events("start")) == 3)
    kolu("wait", first, "--until", "idle:500")
    kolu.crash("padi")
    assert [sender.poll() for sender in senders] == [None] * 3
    (kolu.home / "open").touch()
    until(lambda: sorted(agents.prompts()) == ["one", "three", "two"])


def test_keys_reach_an_agent_that_stays_on_an_unknown_screen_but_a_prompt_does_not(kolu):
    (kolu.home / "claude").write_text(f"#!{sys.executable} -IS\n"
                                      "print('\\033[?2004hSign in?')\nprint('got', input())\ninput()")
    (kolu.home / "claude").chmod(0o755)
    terminal = kolu.create("--", "./claude")
    kolu.see(terminal, "Sign in")
    asker, sender = kolu.start("ask", terminal, "never", "--timeout", 11_000), kolu.start("send", terminal, "yes\r")
    kolu("wait", terminal, "--until", "match:got", "--timeout", 2000, status=2)
    assert (asker.wait(), sender.wait()) == (2, 0) and kolu.see(terminal, "got .*\r") == "got yes"


@pytest.mark.core
def test_nothing_is_submitted_into_a_dialog_or_onto_a_draft(kolu, agents, window):
    terminal = agents.start()
    kolu("send", terminal, "--submit", "go mock:tool")
    agents.reach(terminal, "awaiting_user")
    assert "touch mock-ran" in kolu.refusal("send", terminal, "--submit", "1")
    kolu("send", terminal, "--key", "Escape")
    agents.reach(terminal, "waiting")

    viewer = window("attach", terminal)
    viewer.see("shortcuts")
    viewer.type(b"my own wor")
    viewer.see("my own wor")
    for verb in (("send", terminal, "--submit"), ("ask", terminal)):
        assert "half-written" in kolu.refusal(*verb, "theirs")
    viewer.type(b"ds\r")
    until(lambda: len(agents.prompts()) == 2)
    kolu("send", terminal, "--submit", "theirs")
    assert agents.prompts() == ["go mock:tool", "my own words", "theirs"]
    assert [answer["accepted"] for answer in agents.events("answer")] == [False] and not agents.events("stray")


def test_a_draft_counts_although_the_agent_is_slow_to_draw_it(kolu, agents):
    terminal = kolu.create("--no-shell", "--", "claude")
    agents.reach(terminal, "waiting")
    pid = kolu.record(terminal)["pid"]
    os.kill(pid, signal.SIGSTOP)
    kolu("send", terminal, "half")
    asker = kolu.start("ask", terminal, "never")
    kolu("wait", terminal, "--until", "idle:2500")
    os.kill(pid, signal.SIGCONT)
    assert "half-written" in asker.communicate()[1] and "never" not in kolu("snapshot", terminal)


def test_an_enter_that_is_still_unread_is_not_repeated(kolu, agents):
    terminal = agents.start()
    sender = kolu.start("send", terminal, "--submit", "mock:stall=go")
    until(lambda: agents.events("stalled"))
    kolu("wait", terminal, "--until", "idle:1500")
    (kolu.home / "go").touch()
    assert sender.wait() == 0 and agents.prompts() == ["mock:stall=go"]
    assert [event["text"] for event in agents.events("resumed")] == ["\r"]


def test_a_working_agent_takes_a_submission_and_the_next_wait_sees_the_new_turn(kolu, agents):
    terminal = agents.start()
    kolu("send", terminal, "--submit", "first mock:until=end")
    kolu("wait", terminal, "--until", "waiting", "--timeout", 50, status=2)
    kolu("send", terminal, "--submit", "second\\")
    until(lambda: agents.prompts() == ["first mock:until=end", "second\\ "])


@pytest.mark.parametrize("reaction, reads, status", [
    ("blocked", ["hello"], 1), ("clear", ["hello"], 1), ("working", ["hello", "\r"], 0)])
def test_enter_is_held_back_from_a_dialog_that_opens_after_the_text(kolu, reaction, reads, status):
    terminal = kolu.program(python(r"""
tty.setraw(0)
os.write(1, b"\x1b]7501;state=working:app=tool\a")
import select
select.select([0], [], [])
os.write(1, b"\x1b]7501;state=%s:app=tool\a" % sys.argv[1].encode())
while True:
    open("reads", "a").write(os.read(0, 99).decode() + "\n")""", reaction))
    kolu("wait", terminal, "--until", "working")
    assert ("not submitted" in kolu.run("send", terminal, "--submit", "hello", status=status).stderr) == bool(status)
    kolu("send", terminal, ".")
    until(lambda: (kolu.home / "reads").exists() and (kolu.home / "reads").read_bytes().endswith(b".\n"))
    assert (kolu.home / "reads").read_bytes().replace(b"\n", b"").decode() == "".join(reads) + "."


def test_a_hash_lets_input_through_only_on_that_screen(kolu):
    terminal = kolu.program(["cat"])
    before = kolu.json("snapshot", terminal)["hash"]
    kolu("send", terminal, "--if-screen", before, "a")
    kolu.see(terminal, "a")
    for args in (["b"], ["--key", "Enter"], ["--submit", "b"]):
        assert "nothing was sent" in kolu.refusal("send", terminal, "--if-screen", before, *args)
    assert "16 digits" in kolu.refusal("send", terminal, "--if-screen", "abc", "b")
    kolu("send", terminal, "--if-screen", kolu.json("snapshot", terminal)["hash"], "--submit", "c")
    until(lambda: kolu.lines(terminal) == ["ac", "ac"])


def test_kaval_writes_only_if_no_person_has_typed_since(kolu, window):
    to = Recorder(kolu)
    viewer = window("attach", to.id)
    viewer.see("on")
    screen = kolu.json("snapshot", to.id)["hash"]
    with Wire(kolu.status()["kaval"]["socket"]) as kaval:
        def write(data, token, **conditions):
            return kaval.call("pty_writeIf", id=to.id, data=data, token=token, screen=screen, **conditions)
        viewer.type(b"\x1b[I")
        until(lambda: to.file.read_bytes())
        write("a", 1, humanKeys=0)
        viewer.type(b"k")
        until(lambda: to.file.read_bytes().endswith(b"k"))
        for conditions in ({"humanKeys": 0}, {"offset": 1}):
            with pytest.raises(Refused) as refusal:
                write("b", 2, **conditions)
            assert refusal.value.kind == "changed"
        write("a", 1, humanKeys=0)
        write("c", 3, humanKeys=1, offset=2)
    assert to.typed() == b"\x1b[Iakc"


@pytest.mark.core
def test_the_tool_takes_text_or_one_key(kolu):
    to = Recorder(kolu)
    with Wire(kolu.status()["padi"]["socket"]) as padi:
        assert padi.call("lifecycle_sendInput", id=to.id, text="é")["sent"] == {"textBytes": 2}
        assert padi.call("lifecycle_sendInput", id=to.id, key="Tab")["sent"] == {"key": "Tab"}
        for args, expected in [
            ({"text": "a", "key": "Tab"}, {"kind": "text-and-key"}), ({}, {"kind": "no-input"}),
            ({"key": "Entr"}, {"kind": "key-refused", "key": "Entr"}),
            ({"key": ""}, {"kind": "key-refused", "key": ""}),
            ({"text": ""}, {"kind": "text-refused"}), ({"text": " \n", "submit": True}, {"kind": "text-refused"}),
        ]:
            padi.request("lifecycle_sendInput", id=to.id, **args)
            error = padi.receive()[2]
            assert error.pop("message") and error == expected
    assert to.typed() == "é\t".encode()
