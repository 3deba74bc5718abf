"""The fleet view: what it shows, and what can be done from it."""
import os
import re

import pytest

from harness import PROMPT, UNREACHED_MS, python, until
from idleness import until_none_wakes
from recorders import received, recorder
from repos import Repo
from standins import Standins


@pytest.fixture
def agents(kolu):
    return Standins(kolu)


def asking(agents, name, prompt="mock:tool", **options):
    terminal = agents.start(create=("--name", name), **options)
    agents.submit(terminal, prompt)
    agents.reach(terminal, "awaiting_user")
    return terminal


def rows(window):
    """The first word of each line of the list, once the preview is there."""
    window.see("^─ |│─ ")
    lines = [line.split("│")[0] for line in window.screen()[1:]]
    return [re.sub(r"^[›\s]*([├└] )?(\S*).*", r"\1\2", line) for line in lines if line.strip()]


@pytest.mark.parametrize("size", [(45, 30), (80, 24), (170, 40)], ids=str)
def test_who_needs_you_comes_first_with_the_question_and_then_the_tree_by_repository(kolu, agents, xterm, size):
    repo = Repo.new(kolu, "shop")
    kolu.shell("--name", "loose")
    lead = kolu.shell("--name", "lead", cwd=repo.path)
    kolu.shell("--name", "later", cwd=repo.path)
    kolu("create", "--parent", lead, "--name", "helper")
    repo.sh("touch new")
    asking(agents, "asker", cwd=repo.path)
    window = xterm("attach", size=size)
    window.see(r"^› asker +needs you +now")
    window.see(r"^ +1 Yes")
    listed = [row for row in rows(window)
              if row in ("Needs", "asker", "shop", "lead", "└ helper", "later", "No", "loose")]
    assert listed == ["Needs", "asker", "shop", "lead", "└ helper", "later", "No", "loose"]
    window.see(r"─ asker shop·main · ±1")
    window.see("Do you want to proceed")
    assert not any(window.state()["wrapped"]) and not window.state()["history"]
    window.type(b"q")
    assert window.finish() == 0 and window.is_as_found() and window.screen() == [""]


def test_a_dialog_is_answered_from_another_terminal_with_four_keys(kolu, agents, xterm):
    recorder(kolu, "home")
    asking(agents, "asker")
    window = xterm("attach", "home")
    window.see("this is home")
    window.command("syq")
    assert until(lambda: agents.events("answer"))[0]["accepted"]
    window.type(b".")
    assert received(kolu, "home", b".") == b"." and not agents.events("stray")


@pytest.mark.parametrize("keys, prompt, choice", [
    (b"n", "mock:tool", "No"), (b"2", "mock:ask", "Blue"), (b"tteal\r", "mock:ask", "teal")])
def test_no_a_digit_and_a_text_answer_too_even_if_the_view_is_left_at_once(kolu, agents, xterm, keys, prompt, choice):
    asking(agents, "asker", prompt)
    window = xterm("attach")
    window.type(keys + b"q")
    assert window.finish() == 0
    assert choice in agents.last_answer()


def test_a_key_that_was_meant_for_the_last_dialog_does_not_answer_the_next(kolu, agents, xterm):
    terminal = asking(agents, "asker", "mock:tool mock:ask")
    window = xterm("attach", env={"KOLU_TEST_REACTION_MS": UNREACHED_MS})
    window.see("1 Yes")
    kolu("answer", terminal, "yes")
    window.see("^ +1 Red")
    window.type(b"1")
    window.see("that key was ignored")
    assert len(agents.events("answer")) == 1


def test_a_key_does_not_answer_a_dialog_that_has_only_just_appeared(kolu, agents, xterm):
    terminal = agents.start(create=("--name", "asker"))
    window = xterm("attach", env={"KOLU_TEST_REACTION_MS": UNREACHED_MS})
    window.see("^› asker")
    agents.submit(terminal, "mock:tool")
    window.see("1 Yes")
    window.type(b"n")
    window.see("that key was ignored")
    assert not agents.events("answer")


def test_the_four_keys_answer_another_terminal_though_this_one_has_asked_first(kolu, agents, xterm):
    here, other = asking(agents, "here"), asking(agents, "other")
    window = xterm("attach", "here")
    window.command("syq")
    until(lambda: agents.events("answer", other))
    assert not agents.events("answer", here)


def test_a_read_only_view_is_read_only_inside_a_terminal_too(kolu, agents, xterm):
    asking(agents, "asker"), kolu.shell("--name", "home")
    window = xterm("attach", "home")
    window.type(f"{kolu.bin}/kolu attach --read-only\r".encode())
    window.see("1 Yes")
    window.type(b"y")
    window.see("This window is read-only")
    assert not agents.events("answer")


def test_leaving_the_view_returns_to_a_shell_that_is_not_listed_yet(kolu, xterm):
    kolu.shell("--name", "first")
    window = xterm("attach", "first")
    window.type(b"\x1cc\x1csqecho at $KAVAL_TERMINAL_ID\r")
    assert kolu.record(window.see(r"^at ([-\w]{36})")[1]).get("name") != "first"


def test_detaching_says_that_it_waits_for_an_action_and_ctrl_c_ends_the_wait(kolu, xterm):
    repo = Repo.new(kolu, "shop")
    os.mkfifo(gate := kolu.home / "gate")
    repo.sh(f"printf '#!/bin/sh\\ncat {gate}' > .git/hooks/post-checkout; chmod +x .git/hooks/post-checkout")
    window = xterm("attach", cwd=repo.path, env={"KOLU_TEST_LAST_ACTIONS_MS": UNREACHED_MS})
    window.see("No terminals on")
    window.type(b"cslow\r\x1cd")
    window.see("waiting for what you asked for")
    with open(gate, "w"):
        window.type(b"\x03")
        assert window.finish() == 0
    window.see("has not finished")
    until(lambda: any(record["state"] == "active" and record["pid"] for record in kolu.records().values()),
          "its terminal, which would otherwise start during the stop")


def test_the_preview_is_live_and_coloured_and_changes_nothing(kolu, xterm):
    terminal = kolu.shell("--name", "a", "--size", "60x10")
    window = xterm("attach", size=(120, 40))
    window.see(re.escape(PROMPT))
    for number in range(3):
        kolu.type(terminal, rf"printf '\033[31m%s\033[m\n' red{number}")
        window.see(f"^red{number}")
    row = window.screen().index("red2")
    assert window.state()["cells"][row][0][3] == 1 << 24 | 1
    assert [kolu.record(terminal)[key] for key in ("cols", "rows", "viewers")] == [60, 10, 0]


def test_no_color_leaves_the_selection_visible_and_no_colour(kolu, agents, xterm):
    asking(agents, "asker")
    kolu.program(["sh", "-c", r"printf '\033[31;44mred'; read x"], "--name", "red")
    window = xterm("attach", env={"NO_COLOR": "1"})
    window.see("^› asker")
    window.type(b"j")
    window.see("^red$")
    cells = [cell for row in window.state()["cells"] for cell in row]
    assert not any(cell[3] or cell[4] for cell in cells) and any(cell[6] & 16 for cell in cells)


def test_a_light_background_gets_no_yellow(kolu, agents, window):
    asking(agents, "asker")
    light, dark = window("attach"), window("attach", answers={})
    for each, colour in ((light, 2 << 24 | 130), (dark, 1 << 24 | 3)):
        each.see("Needs you")
        until(lambda: each.state()["cells"][1][0][3] == colour)


def test_it_follows_events_and_at_rest_nothing_wakes(kolu, xterm):
    window = xterm("attach")
    window.see("No terminals on")
    terminal = kolu.program(["cat"], "--name", "first")
    window.see("^› first +running")
    kolu("rename", terminal, "second")
    window.see("^› second")
    kolu.crash("padi")
    kolu.program(["cat"], "--name", "third")
    window.see("^  third")
    kolu("kill", terminal)
    window.see("^› third")
    until_none_wakes([window.process.pid])
    assert not list(kolu.machine.glob("watch.db*"))


def test_what_a_program_or_a_user_names_stays_text(kolu, xterm):
    folder = kolu.home / "dir\x1b[31m\x07"
    folder.mkdir()
    kolu.program(python(r"os.write(1, b'\x1b]2;ti\xc2\x9btle\x07on'); os.read(0, 1)"), "--cwd", folder)
    kolu.program(["cat"], "--intent", "漢字 \x1b]52;c;eA==\x07" * 9)
    window = xterm("attach", size=(45, 24))
    window.see("2 terminals")
    window.see("^on")
    assert not re.search(rb"\x1b\[31m|\x07|\x1b]52|\xc2\x9b", window.output)


def test_a_prompt_is_queued_a_turn_interrupted_and_a_refused_text_is_kept(kolu, agents, xterm):
    kolu.shell("--name", "shell")
    terminal = agents.start(create=("--name", "agent"))
    window = xterm("attach")
    window.type(b"pnot for a shell\r")
    window.see("has no agent.*")
    window.type(b"p")
    window.see("^› not for a shell")
    window.type(b"\x15\rjpfirst lne\x1b[D\x1b[Di\x05 ")
    window.paste(b"pasted\rmock:until=never")
    window.see("^› first line pasted↵mock")
    window.type(b"\r")
    assert until(agents.received) == ["first line pasted\nmock:until=never"]
    window.see("^› agent +working")
    window.type(b"i")
    window.see("agent: interrupted")
    assert agents.turns(terminal, "outcome") == [("interrupted",)]


def test_create_with_a_worktree_an_agent_and_a_prompt(kolu, agents, xterm):
    repo = Repo.new(kolu, "shop")
    window = xterm("attach", cwd=repo.path, size=(100, 30))
    window.see("No terminals on")
    window.type(b"cbad name\tclaude\tmock:write=notes\r")
    window.see("A new terminal on")
    window.see("a worktree's name|whitespace|space")
    window.type(b"\x1b[A\x1b[A\x15fix\r")
    window.see("─ fix shop·fix · ±1")
    (record,) = kolu.records().values()
    assert (record["name"], record["cwd"], record["cols"]) == ("fix", str(repo.path / ".worktrees/fix"), 100)
    window.see("^› fix +finished")
    window.type(b"d")
    window.see(r"^\+mock:write=notes")
    window.type(b"qr")
    window.see("^› mock:write=notes")
    window.type(b"q")
    window.see("^› fix +idle")


def test_rename_sleep_wake_kill_and_restore(kolu, xterm):
    a, b = kolu.shell("--name", "a"), kolu.shell("--name", "b")
    window = xterm("attach")
    window.type(b",\x15b\r")
    window.see("the name 'b' is taken")
    window.type(b"\x1b")
    window.lose("is taken")
    window.type(b",\x15new\r")
    window.see("^› new +shell")
    for state in ("sleeping", "shell", "sleeping"):
        window.type(b"z")
        window.see(f"^› new +{state}")
    window.type(b"\recho awake $((6 * 7))\r")
    window.see("^awake 42")
    window.command("sjxn")
    window.type(b"x")
    window.see(r"Kill b, and delete its history\? y/n")
    assert b in kolu.records()
    window.type(b"y")
    window.see("b: killed")
    assert list(kolu.records()) == [a]

    kolu("stop", "--park")
    window.see("No terminals on")
    assert not kolu.status()["padi"]
    window.type(b"\r")
    window.see("1 parked: R restores")
    window.type(b"R")
    window.see("^› new +shell")


def test_the_filter_attaches_to_the_best_match(kolu, xterm):
    for name in ("parser-tests", "old-parser", "parser", "printer"):
        recorder(kolu, name)
    window = xterm("attach")
    for typed, name in (("parser", "parser"), ("old", "old-parser"), ("pntr", "printer"), ("PARSER-", "parser-tests")):
        window.type(f"/{typed}\r".encode())
        until(lambda: window.screen() == [f"this is {name}"], window.screen)
        window.command("s")
    window.type(b"/nothing\r")
    window.see("Nothing matches")


def test_the_mouse_selects_attaches_and_answers_and_leaves_nothing_behind(kolu, agents, xterm):
    recorder(kolu, "first"), recorder(kolu, "second")
    asking(agents, "asker")
    window = xterm("attach", size=(100, 40))
    window.click("1 Yes")
    window.see("Click it again")
    assert not agents.events("answer")
    window.click("1 Yes")
    window.see("asker: answered")
    window.see("^› asker +finished")
    window.type(b"\x1b[<65;1;1M")
    window.see("^› first")
    window.click("  second")
    window.see("^› second")
    window.click("› second")
    window.type(b"\x1b[<0;3;3M\x1b[<0;3;3m.")
    assert received(kolu, "second", b".") == b"."


def test_a_read_only_window_changes_nothing(kolu, agents, xterm):
    asking(agents, "asker")
    window = xterm("attach", "--read-only", size=(100, 30))
    for key in b"ypizxcR":
        window.type(b"j")
        window.lose("read-only")
        window.type(bytes([key]))
        window.see("This window is read-only")
    window.type(b"\r1\r")
    window.lose("Needs you")
    window.command("d")
    assert window.finish() == 0 and not agents.events("answer")
    assert [record["cols"] for record in kolu.records().values()] == [80]


def test_any_size_will_do(kolu, agents, xterm):
    asking(agents, "asker")
    window = xterm("attach")
    for keys in (b"", b"?", b"qc", b"\x03p", b"\x03x", b"nr"):
        window.type(keys)
        for size in ((2, 1), (3, 2), (12, 3), (20, 7), (131, 4), (200, 60)):
            before = len(window.output)
            window.resize(*size)
            until(lambda: len(window.output) > before)
    window.command("d")
    assert window.finish() == 0 and window.is_as_found()
