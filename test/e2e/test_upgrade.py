"""Upgrades keep everything, and a bad build changes nothing."""
import os
import resource
import shutil
import signal

import pytest

from harness import BUILD, DAEMON_PROGRAMS, DAEMONS, MANY, alive, python, until
from wire import Wire

# Counts for as long as the file "busy" exists.
COUNTER = """n=0; while [ -e busy ]; do n=$((n + 1)); printf '\\033[3%dm%d\\033[m\\n' $((n % 8)) $n
sleep 0.25; done; echo "counted $n"; exec cat"""


def builds(kolu):
    status = kolu.status()
    return {status[daemon]["build"] for daemon in DAEMONS}


@pytest.mark.also_plain  # MANY is larger there
def test_an_upgrade_with_many_busy_terminals_changes_nothing_in_them(kolu, window):
    (kolu.home / "busy").touch()
    (kolu.home / "notes").write_text("".join(f"note {n}\n" for n in range(100)))
    editor = kolu.shell()
    kolu.type(editor, "seq 12000; vim -u NONE -c 'set nocp mouse=a ttymouse=sgr ruler' notes")
    kolu.see(editor, "note 22")
    halfway = kolu.program(python("""
tty.setraw(0)
os.write(1, b"\\x1b[?2004h\\x1b[?1h\\x1b[>1u\\x1b[5;20r\\x1b[3 q\\x1b]2;a title\\x07cut here\\x1b[38;2;10;2")
os.read(0, 1)
os.write(1, b"0;30mwhole")
os.read(0, 1)"""))
    kolu.see(halfway, "cut here")
    viewer = window("attach", editor)
    viewer.see("note 22")
    waiter = kolu.start("wait", halfway, "--until", "match:whole", "--since", 0)
    kolu("wait", editor, "--until", "idle:500")

    def unchanging_state():
        watchers = [window("attach", "--read-only", terminal) for terminal in (editor, halfway)]
        watchers[0].see("note 22"), watchers[1].see("cut here")
        until(lambda: watchers[1].state()["title"] and watchers[0].state()["modes"]["alternate"])
        things = [(kolu.json("snapshot", terminal, "--ansi"), kolu("history", terminal))
                  for terminal in (editor, halfway)]
        for watcher in watchers:
            watcher.process.terminate()
            watcher.finish()
            things.append(bytes(watcher.output))
        return things

    before = unchanging_state()
    assert before[0][1].count("\n") > 10_000
    busy = [kolu.program(["sh", "-c", COUNTER]) for _ in range(MANY)]
    pids = {terminal: record["pid"] for terminal, record in kolu.records().items()}
    old, keeper = builds(kolu), kolu.pids()["keeper"]

    kolu.bin = kolu.other_build()
    assert kolu.json("upgrade") == {"replaced": ["kaval", "keeper", "padi"]}

    assert len(builds(kolu)) == 1 and builds(kolu) != old
    assert kolu.pids()["keeper"] == keeper
    assert {terminal: record["pid"] for terminal, record in kolu.records().items()} == pids
    assert all(map(alive, pids.values()))
    (kolu.home / "busy").unlink()
    for terminal in busy:
        count = int(kolu.see(terminal, r"counted \d+\r").split()[1])
        assert kolu.lines(terminal)[:-1] == [str(n) for n in range(1, count + 1)]
    assert unchanging_state() == before

    assert waiter.poll() is None
    kolu("send", halfway, "x")
    assert waiter.wait() == 0
    assert "38;2;10;20;30mwhole" in kolu("snapshot", halfway, "--ansi")
    viewer.type(b"Gotyped after\x1b:wq\r")
    viewer.see(r"^12000$")
    assert (kolu.home / "notes").read_text().endswith("note 99\ntyped after\n")
    kolu.type(editor, "exit 42")
    assert viewer.finish() == 42


@pytest.mark.parametrize("hangs", [False, True], ids=["crashes", "hangs"])
@pytest.mark.parametrize("program", DAEMON_PROGRAMS)
def test_a_daemon_that_does_not_start_leaves_the_old_one_serving(kolu, program, hangs):
    kolu.expects_crashes = True
    kolu.bin = kolu.other_build()
    terminal = kolu.shell()
    daemon = program.removeprefix("kaval-")
    old = kolu.status()[daemon]["build"]
    # Replace the program in place, as a package does, so that the old build's file is gone.
    (kolu.bin / program).unlink()
    shutil.copy(BUILD / "test/broken_daemon", kolu.bin / program)
    if hangs:
        (kolu.bin / "hang").touch()

    complaint = kolu.refusal("upgrade")
    assert f"{daemon} was not upgraded" in complaint and old in complaint
    assert builds(kolu) == {old}
    assert kolu.evaluate(terminal, "served") == "served"
    if daemon != "padi":
        kolu.crash(daemon)
        kolu.pids()
        assert builds(kolu) == {old}
    assert kolu.evaluate(kolu.shell(), "new") == "new"


def test_a_program_that_cannot_even_name_itself_stops_the_upgrade_before_it_begins(kolu):
    kolu.shell()
    kolu.bin = kolu.other_build()
    before = kolu.status()
    (kolu.bin / "padi").write_bytes(b"\x7fELF, and no more")
    assert "nothing was replaced" in kolu.refusal("upgrade")
    assert kolu.status() == before


@pytest.mark.core
def test_only_an_upgrade_replaces_daemons_and_only_those_that_differ(kolu):
    assert "no daemon" in kolu.run("upgrade").stderr
    assert not kolu.root.exists()
    terminal = kolu.shell()
    before = kolu.status()
    assert kolu.json("upgrade") == {"replaced": []}
    kolu.bin = kolu.other_build()
    assert kolu.evaluate(terminal, "adopted") == "adopted"
    assert kolu.status() == {**before, "upgradeWaiting": kolu("--version").split()[-1].rstrip(")")}
    assert "kolu upgrade" in kolu("status")

    kolu.bin = BUILD / "bin"
    kolu("upgrade", "--force")
    after = kolu.status()
    assert all(after[d]["startedAt"] > before[d]["startedAt"] for d in DAEMONS)
    assert kolu.evaluate(terminal, "kept") == "kept"
    assert kolu.json("upgrade", "--force", "--only", "padi", "--only", "kaval") == {"replaced": ["kaval", "padi"]}
    assert kolu.status()["keeper"] == after["keeper"]
    assert "keeper, kaval or padi" in kolu.refusal("upgrade", "--only", "web")


def test_terminals_and_hooks_work_after_the_programs_are_deleted(kolu):
    first = kolu.bin = kolu.other_build()
    terminal = kolu.shell()
    kolu.bin = BUILD / "bin"
    shutil.rmtree(first)
    kolu.crash("keeper")
    kolu.crash("kaval")
    assert kolu.see(kolu.create("--", "echo", "hooked"), "^hooked")

    kolu("upgrade")
    assert kolu.evaluate(terminal, '"$(kolu --version)"') == kolu("--version").strip()


def test_an_upgrade_replaces_a_worker_that_is_stuck(kolu):
    terminal = kolu.shell()
    stuck = kolu.pids()["kaval"]
    os.kill(stuck, signal.SIGSTOP)
    assert kolu.status()["kaval"]["build"] is None
    kolu("upgrade")
    assert not alive(stuck)
    assert kolu.evaluate(terminal, "freed") == "freed"


def test_shells_that_no_caller_describes_get_the_original_descriptor_limit_after_upgrades_too(kolu):
    def lower():
        resource.setrlimit(resource.RLIMIT_NOFILE, (64, resource.getrlimit(resource.RLIMIT_NOFILE)[1]))
    kolu("ls", preexec_fn=lower)
    for _ in range(40):
        kolu.program(["cat"])
    kolu("upgrade", "--force")
    with Wire(kolu.status()["padi"]["socket"]) as padi:
        terminal = padi.call("lifecycle_create", placement={"kind": "toplevel"})["id"]
    assert kolu.evaluate(terminal, '"$(ulimit -n)"') == "64"
    with Wire(kolu.status()["kaval"]["socket"]) as kaval:
        assert kaval.call("status")["terminals"] == 41


def test_an_upgrade_repairs_the_tools_path_after_the_programs_have_moved(kolu):
    kolu.bin = kolu.other_build()
    terminal = kolu.shell()
    kolu.bin = kolu.bin.rename(kolu.folder / "moved")
    kolu("upgrade")
    assert kolu.evaluate(terminal, '"$(kolu --version)"') == kolu("--version").strip()


@pytest.mark.parametrize("program", ["kaval", "padi"])
def test_a_daemon_that_crashes_just_after_reporting_ready_is_taken_back_too(kolu, program):
    kolu.expects_crashes = True
    terminal = kolu.shell()
    old = kolu.status()[program]["build"]
    kolu.bin = kolu.other_build()
    shutil.copy(BUILD / "test/broken_daemon", kolu.bin / program)
    (kolu.bin / "boast").touch()
    kolu.run("upgrade", status=1)
    assert kolu.status()[program]["build"] == old
    assert kolu.evaluate(terminal, "served") == "served"


def test_a_padi_of_another_wire_version_can_be_asked_about_and_upgraded(kolu, tap):
    terminal, old = kolu.program(["cat"]), kolu.pids()["padi"]
    tap.edit = lambda result: "wire" in result and result.update(wire=99)
    assert "version 99" in kolu.refusal("snapshot", terminal, "--socket", tap.path)
    assert kolu.json("status", "--socket", tap.path)["padi"]["pid"] == old
    assert kolu.json("upgrade", "--force", "--only", "padi", "--socket", tap.path) == {"replaced": ["padi"]}
    assert kolu.pids()["padi"] != old
