"""The command line as people meet it: `ls` on a terminal, default names, and help with a slip."""
import re

import pytest

from harness import python, until
from recorders import received, recorder
from repos import Repo
from standins import Standins

LISTENS = "import socket; s = socket.create_server(('127.0.0.1', 0)); print(s.getsockname()[1], flush=True); input()"


def listing(window, cols, *flags, **options):
    shown = window("ls", *flags, size=(cols, 30), **options)
    assert shown.finish() == 0
    return shown


@pytest.mark.core
def test_on_a_terminal_ls_is_a_tree_that_fits_and_to_a_pipe_it_is_as_ever(kolu, window):
    agents, repo = Standins(kolu), Repo.new(kolu, "shop")
    kolu.shell()
    lead = agents.start(create=("--worktree", "fix"), cwd=repo.path)
    server = kolu("create", "--parent", lead, "--intent", "dev server", "--no-shell", "--", *python(LISTENS)).strip()
    port = kolu.see(server, r"\d+")
    agents.submit(lead, "mock:write=notes mock:ask")
    agents.reach(lead, "awaiting_user")
    until(lambda: kolu.record(lead)["git"]["dirty"] and kolu.record(server)["ports"]["list"])

    heading, first, child, last = listing(window, 140).screen()
    assert heading.split() == ["NAME", "STATE", "FOR", "DOING", "BRANCH", "CHANGES", "PORTS", "ID"]
    assert re.fullmatch(rf"fix +needs you +\d+s .*Which colour\?.* +shop·fix +±1 +{lead[:8]}", first)
    assert re.fullmatch(rf"└ dev server +running .* :{port} +{server[:8]}", child)
    assert last.startswith("bash in home  shell")
    for cols in (80, 45, 30):
        rows = listing(window, cols).screen()
        assert len(rows) == 4 and re.match(f"fix +needs you .*{lead[:8]}", rows[1])
    plain = listing(window, 80, env={"NO_COLOR": "1"}).state()
    assert not any(cell[3] for row in plain["cells"] for cell in row)
    assert kolu("ls").split("\n")[0].split() == ["ID", "STATE", "REPO·BRANCH", "PR", "AGENT", "FOREGROUND", "NAME"]


def test_a_worktree_gives_its_name_unless_that_is_taken_or_another_is_given(kolu):
    repo = Repo.new(kolu)
    kolu.create("--name", "taken")
    made = [kolu.create("--worktree", *flags, cwd=repo.path) for flags in (["free"], ["taken"], ["b", "--name", "own"])]
    assert [kolu.record(each).get("name") for each in made] == ["free", None, "own"]


@pytest.mark.core
@pytest.mark.parametrize("words, hint", [
    ("attahc", "did you mean `kolu attach`?"), ("snap x", "`kolu snapshot`?"), ("new", "`kolu create`?"),
    ("zzzzzz", "'zzzzzz'; see `kolu --help`"), ("ls --josn", "did you mean --json?"), ("ls -json", "--json?"),
    ("create --top", "--toplevel?"), ("ls --hots=x", "--host?"), ("ls --zzz", "--zzz; see `kolu ls --help`"),
    ("send x --key Entr", "did you mean Enter?"), ("send x --key BSpace", "did you mean Backspace?"),
    ("send x --key 2", "a character is sent as text")])
def test_a_slip_gets_a_suggestion_and_starts_nothing(kolu, words, hint):
    assert hint in kolu.refusal(*words.split()) and not kolu.root.exists()


@pytest.mark.core
def test_other_tools_spellings_work(kolu):
    recorder(kolu, "a")
    kolu.ending(kolu.program(["true"]))
    assert len(kolu("list").splitlines()) == 2 and len(kolu("ls", "-a").splitlines()) == 3
    kolu("send", "a", *(f"--key={key}" for key in ("Ctrl-C", "ctrl+d", "^A", "Control-\\", "Alt+x")))
    assert received(kolu, "a", b"x") == b"\x03\x04\x01\x1c\x1bx"


def test_after_a_reboot_status_and_ls_point_to_restore(kolu):
    terminals = [kolu.shell(), kolu.shell()]
    until(lambda: all((kolu.machine / "screens" / each).exists() for each in terminals))
    assert "restore" not in kolu("status") + kolu.run("ls").stderr
    kolu.cut_power()
    assert "saved       2: `kolu restore` brings back" in kolu("status") and not kolu.own_processes()
    until(lambda: kolu.run("ls").stderr == "— 2 parked; `kolu restore` brings them back\n")
    assert "parked      2: `kolu restore`" in kolu("status") and kolu.status()["parked"] == 2
    kolu("restore")
    assert "restore" not in kolu("status") + kolu.run("ls").stderr


def test_a_program_that_has_failed_goes_by_its_own_name(kolu, window):
    kolu.ending(kolu.program(["/bin/false"]))
    assert listing(window, 80).screen()[1].startswith("false in home  exited")


def test_letters_that_start_a_name_do_not_stand_for_another_terminals_id(kolu):
    other = kolu.shell()
    named = kolu.shell("--name", f"{other[:8]}-server")
    assert f"starts the name '{other[:8]}-server'" in kolu.refusal("kill", other[:7])
    kolu("kill", other[:8])
    assert list(kolu.records()) == [named]
