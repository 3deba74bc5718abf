"""Going from terminal to terminal in one window: its keys, its modes and its scrollback."""
import random
import re
import select
import signal

import pytest

from harness import PROMPT, UNREACHED_MS, python, until
from recorders import MODES, received, recorder
from standins import Standins


def numbered(window, letter):
    return [line for line in window.lines() if re.fullmatch(rf"{letter}\d+", line)]


def counter(kolu, letter, count=100):
    """A shell of that name, which has printed so many numbered lines."""
    terminal = kolu.shell("--name", letter)
    kolu.see(terminal, rf"^{letter}{count}\r\n.*ready", kolu.type(terminal, f"seq -f {letter}%g {count}"))
    return terminal


def test_n_p_and_l_go_round_the_running_terminals_in_the_order_of_the_tree(kolu, xterm):
    a = recorder(kolu, "a")
    kolu("sleep", recorder(kolu, "asleep"))
    recorder(kolu, "b")
    kolu("create", "--parent", a, "--name", "child", "--no-shell", "--", "sh", "-c", "echo this is child; read x")
    window = xterm("attach", "a")
    for keys, name in (("n", "child"), ("n", "b"), ("n", "a"), ("p", "b"), ("l", "a"), ("l", "b")):
        window.command(keys)
        window.see(f"^this is {name}$")
        assert window.screen() == [f"this is {name}"] and window.state()["title"] == name
    until(lambda: [record["name"] for record in kolu.records().values() if record["viewers"]] == ["b"])


def test_the_modes_are_those_of_the_terminal_that_is_shown(kolu, xterm):
    def modes(window):
        return window.state()["modes"], window.state(bytes(window.output))["modes"]
    alone = {}
    for number, name in enumerate(MODES):
        recorder(kolu, f"t{number}", name)
        window = xterm("attach", f"t{number}")
        window.see("this is")
        window.command("\x1c")
        received(kolu, f"t{number}", b"\x1c")
        alone[number] = until(lambda: not select.select([window.master], [], [], 0)[0] and modes(window))
    for number in [*range(len(MODES)), *reversed(range(len(MODES) - 1))]:
        window.command(f"s/t{number}\r")
        window.see(f"^ *this is t{number}$")
        until(lambda: modes(window) == alone[number], lambda: f"{modes(window)} to be {alone[number]}")


def test_the_scrollback_gets_each_line_once_and_keeps_the_users_own(kolu, xterm):
    counter(kolu, "A"), counter(kolu, "B")
    window = xterm(shell=True)
    window.type(b"seq -f own%g 30; kolu attach A\r")
    window.see("^A100")
    for letter in "BABAB":
        window.command("n")
        window.see(f"^{letter}100")
        window.command("s")
        window.see("2 terminals")
        window.type(b"q")
        window.lose("2 terminals")
    window.type(b"seq -f B%g 101 150\r")
    window.see("^B150\nready")
    for _ in range(3):
        window.command("d")
        window.see(r"detached from \w+\]\nready")
        window.type(b"kolu attach A\r")
        window.see("^A100")
    assert numbered(window, "own") == [f"own{n}" for n in range(1, 31)]
    assert numbered(window, "A") == [f"A{n}" for n in range(1, 101)]
    assert numbered(window, "B") == [f"B{n}" for n in range(1, 128)]  # the rest were on its screen
    assert b"\x1b[3J" not in window.output and b"\x1b[2J" not in window.output


def test_a_switch_brings_only_the_latest_history_under_a_heading_that_says_where_the_rest_is(kolu, xterm):
    counter(kolu, "A", 3), counter(kolu, "B", 5000)
    window = xterm("attach", "A")
    window.command("n")
    until(lambda: len(numbered(window, "B")) == 1023)
    lines = window.lines()
    assert re.match(r"── B · Ctrl\+\\ \[ shows all its history ─", lines[lines.index("B3978") - 1])


def test_history_waits_for_a_key_while_you_pass_through_and_is_never_put_below_newer_lines(kolu, xterm):
    _, _, scrolls = (counter(kolu, letter) for letter in "ABC")
    window = xterm("attach", "A", env={"KOLU_TEST_HISTORY_DELAY_MS": UNREACHED_MS})
    for letter in "BCAB":
        window.command("n")
        window.see(f"^{letter}100")
    assert numbered(window, "B") == [f"B{n}" for n in range(78, 101)]
    window.type(b"seq -f B%g 101 150\r")
    window.see("^B150\nready")
    assert numbered(window, "B") == [f"B{n}" for n in range(1, 151)]

    window.command("n")
    window.see("^C100")
    kolu.type(scrolls, "seq -f C%g 101 150")
    window.see("^C150\nready")
    window.type(b"echo C151\r")
    window.see("^C151\nready")
    assert numbered(window, "C") == [f"C{n}" for n in range(78, 152)]


# As agents do after a resize, it erases everything and prints it again.
REPRINTS = r"""
import signal
def draw(*_):
    os.write(1, b"\x1b[2J\x1b[3J\x1b[H" + b"".join(b"R%d\r\n" % n for n in range(60)))
    os.write(1, b"width %d" % os.get_terminal_size()[0])
signal.signal(signal.SIGWINCH, draw)
draw()
while True:
    signal.pause()
"""


def test_a_program_that_erases_and_reprints_its_history_neither_erases_nor_doubles_the_scrollback(kolu, xterm):
    kolu.env["KOLU_TEST_REPRINT_PAUSE_MS"] = "300"
    kolu.see(kolu.program(python(REPRINTS), "--name", "agent"), "width 80")
    window = xterm(shell=True, size=(100, 24))
    window.type(b"seq -f own%g 30; kolu attach agent\r")
    window.see("width 100")
    window.resize(90, 24)
    window.see("width 90")
    assert len(numbered(window, "own")) == 30
    assert numbered(window, "R") == [f"R{n}" for n in range(60)]


@pytest.mark.parametrize("count", [3, 22, 100])
def test_a_window_that_grows_and_shrinks_keeps_its_scrollback_whole_and_shows_the_terminals_screen(kolu, xterm, count):
    terminal = counter(kolu, "A", count)
    counter(kolu, "B", 1)
    window = xterm(shell=True)
    window.type(b"seq -f own%g 30; kolu attach A\r")
    window.see(f"^A{count}")
    for rows in (40, 12, 30):
        repaints = window.output.count(b"\x1b[1H\x1b[2K")
        window.resize(80, rows)
        until(lambda: window.output.count(b"\x1b[1H\x1b[2K") > repaints)
        until(lambda: window.screen() == kolu.lines(terminal, "--viewport"), window.screen)
    window.command("n")
    window.see("^B1")
    window.command("n")
    window.see(f"^A{count}")
    assert len(numbered(window, "own")) == 30
    assert numbered(window, "A") == [f"A{n}" for n in range(1, count + 1)]


def test_after_a_clear_the_new_lines_all_reach_the_scrollback(kolu, xterm):
    counter(kolu, "A")
    window = xterm("attach", "A")
    window.see("^A100")
    window.type(b"clear; seq -f C%g 100\r")
    window.see("^C100")
    assert numbered(window, "C") == [f"C{n}" for n in range(1, 101)] and "A1" in window.lines()


def test_c_starts_a_shell_in_this_directory_and_its_exit_leads_to_the_fleet_view(kolu, xterm):
    (kolu.home / "sub").mkdir()
    recorder(kolu, "a", "plain", "--cwd", "sub")
    window = xterm("attach", "a", size=(100, 30), env={"KOLU_TEST_REACTION_MS": UNREACHED_MS})
    window.command("cecho in ${PWD##*/} $COLUMNS\r")
    window.see("^in sub 100")
    window.type(b"exit 3\r")
    window.see("exited with status 3")
    window.see("^› a ")
    window.type(b"qxy\r\x1b[B\x1cl.")  # as if the user were still typing, and then goes back on purpose
    assert received(kolu, "sub/a", b".") == b"."


def test_a_goes_to_each_that_needs_you_in_turn_and_a_finish_is_seen_by_that(kolu, xterm):
    agents = Standins(kolu)
    recorder(kolu, "home")
    done, asking = (agents.start(create=("--name", name)) for name in ("done", "asking"))
    agents.submit(done, "hello")
    until(lambda: agents.attention(done) == "finished")
    agents.submit(asking, "mock:tool")
    agents.reach(asking, "awaiting_user")
    window = xterm("attach", "home")
    window.command("a")
    window.see("Do you want to proceed")
    window.command("a")
    window.see("You said: hello")
    until(lambda: agents.attention(done) is None)
    window.command("a1")
    until(lambda: agents.events("answer"))
    until(lambda: agents.attention(asking) == "finished")
    window.command("a")
    window.see("No other terminal needs you")


def test_attach_inside_a_terminal_switches_its_window(kolu, xterm):
    a, b = counter(kolu, "A"), counter(kolu, "B")
    window = xterm("attach", "A")
    for letter in "BAB":
        window.see("^ready\\$$")
        window.type(f"kolu attach {letter}\r".encode())
        window.see(f"^{letter}100")
    until(lambda: [kolu.record(each)["viewers"] for each in (a, b)] == [0, 1])
    window.type(b"kolu attach\r")
    window.see("2 terminals")
    assert max(kolu.record(each)["offset"] for each in (a, b)) < 3000


def test_inside_kolu_run_the_window_has_a_control_key_until_it_is_back(kolu, xterm):
    recorder(kolu, "a")
    window = xterm("run")
    window.see(re.escape(PROMPT))
    window.type(b"kolu attach a; echo back with $?\r")
    window.see("this is a")
    window.type(b"x\x1cd")
    window.see("^back with 0")
    window.type(b"stty quit undef; head -c2 | od -c; exit 6\r")
    until(lambda: "head" in [record["foreground"]["name"] for record in kolu.records().values()])
    window.type(b"\x1cd\r")
    assert window.finish() == 6 and window.is_as_found() and received(kolu, "a", b"x") == b"x"
    window.see("034 +d")


# Each hides from `attach` that it runs in a kolu terminal, in one of the two ways that it can tell.
@pytest.mark.parametrize("way", ["env -u KAVAL_TERMINAL_ID SSH_TTY=x kolu attach {}",
                                 "tmux -S socket$$ new kolu attach {} \\; set remain-on-exit on"])
def test_windows_inside_terminals_cannot_form_a_loop(kolu, way):
    def attach(inside, shown):
        kolu.type(inside, way.format(shown))
    ring = [counter(kolu, letter, 3) for letter in "ABC"]
    attach("B", "C")
    until(lambda: kolu.record(ring[2])["viewers"] == 1)
    attach("C", "A")
    until(lambda: kolu.record(ring[0])["viewers"] == 1)
    kolu("send", "B", "--key", "Enter")  # it arrives in A, two windows down
    attach("A", "B")
    until(lambda: "could make a loop" in kolu("snapshot", "A", "--join").replace("\n", ""),
          lambda: kolu("snapshot", "A"))
    assert kolu.record(ring[1])["viewers"] == 0


def test_create_attach_starts_at_the_windows_size(kolu, xterm):
    window = xterm("create", "--toplevel", "--attach", "--", "stty", "size", size=(100, 30))
    window.see("^30 100")
    window.command("d")
    assert window.finish() == 0 and window.is_as_found()
    assert "needs a terminal" in kolu.refusal("create", "--toplevel", "--attach") and len(kolu.records()) == 1


class Model:
    """Does random things in a window, and keeps what each terminal should have had."""

    def __init__(self, kolu, window, names, seed):
        self.kolu, self.window, self.names, self.random = kolu, window, names, random.Random(seed)
        self.shown, self.last, self.count = 0, None, 0
        self.expected = dict.fromkeys(names, b"")

    def words(self):
        self.count += 1
        return b"<%d>" % self.count

    def type(self):
        keys = self.words() + self.random.choice([b"", b"\r", b"\x1b[A", "é".encode(), b"\x03", b"\x1bx"])
        self.window.type(keys + b"\x1c\x1c")
        self.expected[self.names[self.shown]] += keys + b"\x1c"

    def paste(self):
        text = (self.words() + b"\x1cd\x1b[92;5un\r") * self.random.choice([1, 20, 12_000])
        marked = b"\x1b[200~" + text + b"\x1b[201~"
        self.window.type(marked)
        self.expected[self.names[self.shown]] += marked if b"2004" in MODES[self.names[self.shown]] else text

    def go(self, keys, index):
        self.window.type(self.random.choice([b"\x1c", b"\x1b[92;5u\x1b[92;5:3u", b"\x1b[27;5;92~"]) + keys)
        if index != self.shown:
            self.shown, self.last = index, self.shown

    def switch(self):
        step = self.random.choice([1, -1])
        self.go(b"n" if step == 1 else b"p", (self.shown + step) % len(self.names))

    def switch_to_last(self):
        if self.last is not None:
            self.go(b"l", self.last)

    def switch_by_the_view(self):
        index = self.random.randrange(len(self.names))
        self.go(b"s/" + self.names[index].encode() + b"\r", index)

    def look_and_return(self):
        self.go(self.random.choice([b"sjkq", b"[kq", b"?q"]), self.shown)

    def resize(self):
        self.window.resize(self.random.randint(45, 140), self.random.randint(22, 50))

    def kill_a_daemon(self):
        self.kolu.crash(self.random.choice(["kaval", "kaval", "padi", "keeper"]))

    def look(self):
        until(lambda: [row.strip() for row in self.window.screen() if row] == [f"this is {self.names[self.shown]}"],
              lambda: f"{self.names[self.shown]}, not {self.window.screen()}")

    def step(self):
        actions = {self.type: 8, self.paste: 3, self.switch: 5, self.switch_to_last: 2, self.switch_by_the_view: 2,
                   self.look_and_return: 2, self.resize: 2, self.kill_a_daemon: 1, self.look: 2}
        self.random.choices(list(actions), list(actions.values()))[0]()


WAYS_OUT = {"key": 0, "key in the view": 0, "key in the pager": 0, "verb": 0, "SIGTERM": 130,
            "SIGTERM in the view": 130, "SIGHUP under the hint": 0}


@pytest.mark.parametrize("seed, way_out", enumerate(WAYS_OUT))
def test_every_key_reaches_just_the_terminal_that_was_shown_whatever_happens(kolu, xterm, seed, way_out):
    names = list(MODES)
    for name in names:
        recorder(kolu, name, name)
    window = xterm("attach", names[0])
    model = Model(kolu, window, names, seed)
    model.look()
    for _ in range(120):
        model.step()
    model.type()
    model.look()
    for name in names:
        assert received(kolu, name, model.expected[name][-30:]) == model.expected[name], name

    for words, keys, shown in (("view", "s", "5 terminals"), ("pager", "[", "history"), ("hint", "", "d detach")):
        if way_out.endswith(words):
            window.command(keys)
            window.see(shown)
    if way_out.startswith("SIG"):
        window.process.send_signal(getattr(signal, way_out.split()[0]))
    elif way_out == "verb":
        until(lambda: kolu.json("detach", names[model.shown])["viewers"] or window.process.poll() is not None)
    else:
        window.command("d")
    assert window.finish() == WAYS_OUT[way_out] and window.is_as_found()
