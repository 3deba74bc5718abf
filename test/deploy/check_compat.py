"""An upgrade from an earlier commit to this tree. `make test-compat REF=COMMIT` runs this."""
import fcntl
import os
import shutil
import signal
import subprocess
from pathlib import Path

import pytest

from harness import BUILD, DAEMONS, SOURCE, Kolu, alive, kill_together, until
from window import Window

REF = os.environ.get("KOLU_COMPAT_REF")
NEW = BUILD / "bin"
pytestmark = pytest.mark.skipif(not REF, reason="no REF was given, and docs/compatibility.md names no release")

# What a user authored or can rely on. Observed fields may be added, and may change by the moment.
KEPT = ("id", "name", "intent", "parentId", "state", "pid", "cols", "rows", "offset", "cwd", "exit", "pinned")


@pytest.fixture(scope="module")
def old():
    """The programs of REF. Its tree stays in the build folder, for the next time."""
    commit = subprocess.check_output(["git", "rev-parse", f"{REF}^{{commit}}"], cwd=SOURCE, text=True).strip()
    tree = BUILD / "compat" / commit
    tree.parent.mkdir(exist_ok=True)
    with open(tree.with_suffix(".lock"), "w") as lock:
        fcntl.flock(lock, fcntl.LOCK_EX)  # against the other pytest workers
        if not tree.exists():
            unpacking = tree.with_suffix(".new")
            shutil.rmtree(unpacking, ignore_errors=True)
            unpacking.mkdir()
            subprocess.run(["tar", "-x"], cwd=unpacking, check=True,
                           input=subprocess.check_output(["git", "archive", commit], cwd=SOURCE))
            unpacking.rename(tree)
        env = {name: text for name, text in os.environ.items() if name not in ("MAKEFLAGS", "CI", "BUILD", "VARIANT")}
        subprocess.run(["make", "-s", f"-j{os.cpu_count()}", "all"], cwd=tree, env=env, check=True)
    return tree / "build/bin"


@pytest.fixture
def kolu(tmp_path, old):
    instance = Kolu(tmp_path)
    instance.bin = old
    yield instance
    instance.close()


def populate(kolu):
    """A long history, a full-screen program, and a terminal that has ended. Returns the shell."""
    shell = kolu.shell("--name", "naïve", "--intent", "stays as it is")
    kolu.type(shell, r"seq -f $'\e[3%gm世界 %%\e[m' 1 7; seq 5000; mine=$$")
    kolu.see(shell, r"5000\r")
    (kolu.home / "notes").write_text("first note\n")
    editor = kolu("create", "--parent", shell, "--size", "100x30", "--", "vim", "-u", "NONE", "notes").strip()
    kolu.see(editor, "first note")
    kolu.ending(kolu.program(["sh", "-c", "echo last words; exit 3"], "--name", "ended"))
    until(lambda: list(kolu.machine.glob("screens/*")))
    for terminal in (shell, editor):
        kolu("wait", terminal, "--until", "idle:500")
    return shell


def everything(kolu):
    return {terminal: ({key: record.get(key) for key in KEPT}, kolu("snapshot", terminal, "--ansi"),
                       kolu("history", terminal)) for terminal, record in kolu.records().items()}


def works(kolu, shell):
    """The verbs that scripts rest on, on an old terminal and a new one."""
    assert kolu.evaluate(shell, "$mine") == str(kolu.record(shell)["pid"])
    other = kolu.create("--", "echo", "hooked")
    kolu.see(other, "^hooked")
    window = Window(kolu, "attach", other)
    window.see("^hooked")
    window.type(b"exit 5\r")
    assert window.finish() == 5
    window.close()
    kolu("kill", other)


def test_an_upgrade_keeps_screens_and_records_and_the_old_client_goes_on(kolu, old):
    shell = populate(kolu)
    viewer = Window(kolu, "attach", shell)
    viewer.see("^5000")
    waiter = kolu.start("wait", shell, "--until", "match:woken 42")
    before = everything(kolu)

    kolu.bin = NEW
    assert everything(kolu) == before
    kolu("upgrade", "--force")
    assert "upgradeWaiting" not in kolu.status()
    assert everything(kolu) == before
    kolu.bin = old
    assert everything(kolu) == before

    viewer.type(b"echo woken $((6 * 7))\r")
    viewer.see("^woken 42")
    assert waiter.wait() == 0
    viewer.close()
    for kolu.bin in (old, NEW):
        works(kolu, shell)


@pytest.mark.parametrize("upgraded", [(), ("kaval",), ("keeper",), ("padi",), ("kaval", "keeper")], ids="+".join)
def test_daemons_of_both_builds_work_together(kolu, upgraded):
    shell = populate(kolu)
    before = everything(kolu)
    kolu.bin = NEW
    for daemon in upgraded:
        kolu("upgrade", "--force", "--only", daemon)
    assert everything(kolu) == before
    works(kolu, shell)


def test_old_terminals_outlive_what_new_ones_do(kolu):
    kolu.env["PRIVATE"] = "hunter2"
    shell = populate(kolu)
    before = everything(kolu)
    kolu.bin = NEW
    kolu("upgrade", "--force")
    pids = kolu.pids()
    assert Path(f"/proc/{pids['keeper']}/cmdline").read_text().rstrip("\0") == "pty-keeper"
    assert not [pid for pid in pids.values() if b"hunter2" in Path(f"/proc/{pid}/environ").read_bytes()]

    for signo in (signal.SIGTERM, signal.SIGKILL):
        pids = kolu.pids()
        kolu.signal_by_pattern("kolu|kaval|padi", signo, spared=("bash",))
        os.kill(pids["keeper"], signal.SIGTERM)
        until(lambda: not alive(pids["padi"]) and not alive(pids["kaval"]))
        assert kolu.pids()["keeper"] == pids["keeper"]
    for spared in DAEMONS:
        kill_together(*(pid for daemon, pid in kolu.pids().items() if daemon != spared))
    assert everything(kolu) == before
    os.kill(kolu.pids()["keeper"], signal.SIGSTOP)
    works(kolu, shell)

    kolu("stop", "--park")
    kolu("restore")
    assert "5000" in kolu.lines(shell)


@pytest.mark.parametrize("daemon", DAEMONS)
def test_an_upgrade_works_whichever_old_daemon_is_stuck(kolu, daemon):
    shell = kolu.shell()
    kolu.type(shell, "mine=$$")
    os.kill(kolu.pids()[daemon], signal.SIGSTOP)
    kolu.bin = NEW
    kolu("upgrade", "--force")
    assert "upgradeWaiting" not in kolu.status()
    works(kolu, shell)


def test_an_upgrade_goes_back_to_the_old_build(kolu, old):
    kolu.bin = NEW
    shell = populate(kolu)
    before = everything(kolu)
    kolu.bin = old
    kolu("upgrade", "--force")
    assert "upgradeWaiting" not in kolu.status() and everything(kolu) == before
    works(kolu, shell)


def test_what_the_old_build_left_on_disk_is_read_after_a_reboot(kolu):
    populate(kolu)
    before = everything(kolu)
    kolu.cut_power()

    kolu.bin = NEW
    records = kolu.records()
    for terminal, (record, screen, _) in before.items():
        assert all(records[terminal].get(key) == record[key] for key in ("name", "intent", "parentId", "exit"))
        assert record["state"] != "exited" or kolu("snapshot", terminal, "--ansi") == screen
